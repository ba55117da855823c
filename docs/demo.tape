# The README's recording. scripts/record-demo plays it.
Set Shell bash
Set FontSize 15
Set Width 900
Set Height 560
Set Padding 16
Set Framerate 10
Set TypingSpeed 40ms

Hide
Type "cd app && clear"
Enter
Sleep 500ms
Show
Type "git wrapup"
Sleep 500ms
Enter
Wait+Screen /Debris/
Sleep 4s
Enter
Wait+Screen /1 thread/
Sleep 3s
Enter
Wait+Screen /next action/
Sleep 1.5s
Type "make gives_up_after_three pass in tests/retry.rs"
Sleep 1s
Enter
Wait+Screen /another machine/
Sleep 2s
Enter
Wait+Screen /write down/
Sleep 1.5s
Enter
Sleep 1s
Sleep 5s
