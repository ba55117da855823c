;;; Works the package as a person would.  Any error ends Emacs with a failure.  -*- lexical-binding: t; -*-

(require 'ert)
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

(package-install-file (getenv "CODA_EL"))

(find-file "src/retry.rs")
(forward-line 3)
(let ((exec-path nil))
  (should (string-search "Cannot find git-wrapup" (cadr (should-error (coda-park))))))
(coda-park)
(run-hooks 'post-command-hook)
(await (eglot-current-server))
(should (string-search "no next action yet" (cadr (should-error (coda-commit) :type 'user-error))))
(type "continue")
(await (equal (hinted) '("continue")))
(type " at src/retry.rs:6")
(await (null (hinted)))
(call-interactively (key-binding (kbd "C-c C-c")))
(set-buffer (window-buffer))
(should (equal (place) '("retry.rs" 4)))

(setq completing-read-function (lambda (_prompt records &rest _) (caar records)))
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
(run-hooks 'post-command-hook)
(await (eglot-current-server))
(type "")
(await (equal (hinted) '("café again")))
