;;; Each story works the package as a person would.  Any error ends Emacs with a failure.  -*- lexical-binding: t; -*-

(require 'ert-x)
(require 'flymake)

(defmacro await (condition)
  `(let ((deadline (+ (float-time) 90)))
     (while (not ,condition)
       (when (> (float-time) deadline)
         (error "This did not happen: %S" ',condition))
       (accept-process-output nil 0.02))))

(defun type (text)
  "Insert TEXT, and do what Emacs does once it is idle, which in batch mode it never is."
  (insert text)
  (eglot--signal-textDocument/didChange)
  (flymake-start))

(defun hinted ()
  (mapcar (lambda (hint) (buffer-substring (flymake-diagnostic-beg hint) (flymake-diagnostic-end hint)))
          (flymake-diagnostics)))

(defun place ()
  (list (file-name-nondirectory buffer-file-name) (line-number-at-pos)))

(let ((create-lockfiles nil))
  (package-install-file (getenv "CODA_EL")))

(defun await-server ()
  (run-hooks 'post-command-hook)
  (await (eglot-current-server)))

(defun press (keys)
  (call-interactively (key-binding (kbd keys)))
  (set-buffer (window-buffer)))

(defun shows (words)
  (string-search words (string-replace "\n" "" (buffer-string))))

(defun will-choose (&rest wanted)
  "Answer the next lists, each with the first row that has the next of the words WANTED."
  (setq completing-read-function
        (lambda (_prompt table &rest _)
          (let ((words (pop wanted)) (rows (all-completions "" table)))
            (or (seq-find (lambda (row) (string-search words row)) rows)
                (error "No %S in %S" words rows))))))

(fset 'y-or-n-p #'always)

(defun begin ()
  (find-file "src/retry.rs")
  (forward-line 3))

(defun story-park ()
  (let ((exec-path nil))
    (should (string-search "Cannot find coda-lsp" (cadr (should-error (coda-park))))))
  (coda-park)
  (await-server)
  (should (string-search "no next action yet" (cadr (should-error (coda-commit) :type 'user-error))))
  (type "continue")
  (await (equal (hinted) '("continue")))
  (type " at src/retry.rs:6")
  (await (null (hinted)))
  (press "C-c C-c")
  (should (equal (place) '("retry.rs" 4)))

  (will-choose "continue at src/retry.rs:6  (fix/retry · here · " "continue at")
  (dolist (command '(coda-parked coda-resume))
    (goto-char (point-min))
    (switch-to-buffer "*scratch*")
    (call-interactively command)
    (should (equal (place) '("retry.rs" 6))))

  ;; Emacs converts a Latin-1 buffer for the server.
  (let ((notes (expand-file-name "[id] notes.md" "~")))
    (let ((coding-system-for-write 'latin-1))
      (write-region "Next action: café again\n" nil notes))
    (let ((coding-system-for-read 'latin-1))
      (find-file notes)))
  (coda-record-mode)
  (await-server)
  (type "")
  (await (equal (hinted) '("café again"))))

(defun story-discard ()
  (forward-char 8)
  (dolist (discard (list (lambda () (press "C-c C-k"))
                         (lambda ()
                           (will-choose "Discard this draft")
                           (let ((last-nonmenu-event ?a))
                             (eglot-code-actions (point) (point) nil t)))))
    (coda-park)
    (await-server)
    (should-not (shows "never mind"))
    (type "never mind")
    (save-buffer)
    (type ", really")
    (do-auto-save)
    (let ((draft (current-buffer)))
      (switch-to-buffer "*scratch*")
      (switch-to-buffer draft)
      (funcall discard)
      (should-not (buffer-live-p draft)))
    (set-buffer (window-buffer))
    (should (equal (cons (current-column) (place)) '(8 "retry.rs" 4)))))

(defun story-worktree ()
  (will-choose "side · in billing-side" "Go to billing-side" "side work")
  (call-interactively #'coda-resume)
  (should (equal (place) '("side.rs" 2)))
  (should (string-search "/billing-side/" default-directory))
  (call-interactively #'coda-reopen))

(defun story-restore ()
  (will-choose "saved, not restored" "Restore the work")
  (call-interactively #'coda-resume)
  (should (equal (place) '("retry.rs" 6)))
  (should (shows "saturating_sub")))

(defun story-plan ()
  (find-file "../PLAN.md")
  (forward-line 4)
  (coda-park)
  (should (shows "## Next actiontidy up"))
  (press "C-c C-c")
  (should (equal (place) '("PLAN.md" 5))))

(defun story-secret ()
  (coda-park)
  (insert "rotate ghp_" (apply #'concat (make-list 12 "aB3")))
  ;; The server's message and its result come in either order.
  (dotimes (_ 20)
    (ert-with-message-capture said
      (coda-commit)
      (should (string-search "take it out" said))))
  (should (derived-mode-p 'coda-record-mode)))

(defun story-variables ()
  (coda-parked "retry")
  (should (shows "fill-column: 13"))
  (should-not (eql fill-column 13)))

(defun story-wrapup ()
  (coda-wrapup)
  (await (shows "Esc stops"))
  (term-send-raw-string "\e")
  (await (shows "Stopped"))
  (term-send-raw-string "echo still $((6 * 7))\r")
  (await (shows "still 42")))
