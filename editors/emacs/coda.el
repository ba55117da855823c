;;; coda.el --- Park a thread of work, and pick it up again  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "30.1"))
;; Keywords: vc, convenience
;; SPDX-License-Identifier: MIT OR Apache-2.0

;;; Commentary:

;; `coda-park' opens a draft that holds the branch, the changed files and the
;; current line.  Write the next action, and commit it with C-c C-c.
;; `coda-parked' and `coda-resume' lead back to the line.
;;
;; Eglot runs one server per buffer, and a source file has its own.  So
;; coda-lsp serves records alone, and the commands that work from any buffer
;; go through git-wrapup.

;;; Code:

(require 'eglot)
(require 'let-alist)

(defgroup coda nil
  "Park a thread of work, and pick it up again."
  :group 'tools)

(defcustom coda-server-program "coda-lsp"
  "The language server for records."
  :type 'string)

(defcustom coda-wrapup-program "git-wrapup"
  "The program that parks, lists and resumes threads."
  :type 'string)

(defun coda--program (option)
  "Return the program that OPTION names, or say what to do if it is missing."
  (let ((program (symbol-value option)))
    (unless (executable-find program t)
      (user-error "Cannot find %s: install it, or set `%s'" program option))
    program))

(defun coda--wrapup (command &rest arguments)
  "Run the git-wrapup COMMAND with ARGUMENTS, and return the JSON that it prints."
  (let ((program (coda--program 'coda-wrapup-program))
        (complaints (make-temp-file "coda"))
        (coding-system-for-read 'utf-8))
    (unwind-protect
        (with-temp-buffer
          (unless (eql 0 (apply #'process-file program nil (list t complaints) nil
                                command "--json" arguments))
            (insert-file-contents complaints nil nil nil t)
            (user-error "%s" (string-trim (buffer-string))))
          (goto-char (point-min))
          (json-parse-buffer :object-type 'alist :array-type 'list
                             :null-object nil :false-object nil))
      (delete-file complaints))))

(defun coda--visit (path)
  "Visit PATH, which is on the machine where git-wrapup ran."
  (find-file (concat (file-remote-p default-directory) path)))

;;;; Records

(defvar-keymap coda-record-mode-map
  "C-c C-c" #'coda-commit
  "C-c C-k" #'coda-discard
  "C-c C-a" #'eglot-code-actions)

;; It does not derive from a Markdown mode, whose server eglot would pick.
;;;###autoload
(define-derived-mode coda-record-mode text-mode "Coda"
  "Major mode for the record of a parked thread."
  (setq font-lock-defaults '((("^#+ .*" . 'font-lock-keyword-face)
                              ("^[a-z_]+:" . 'font-lock-variable-name-face)
                              ("`[^`\n]+`" . 'font-lock-constant-face))
                             t))
  (setq-local flymake-show-diagnostics-at-end-of-line t)
  (eglot-ensure))

;;;###autoload
(add-to-list 'auto-mode-alist
             '("/\\(?:wrapup\\|superpowers\\)/parked/[^/]+\\.md\\'" . coda-record-mode))

(add-to-list 'eglot-server-programs
             `((coda-record-mode :language-id "markdown")
               . ,(lambda (&rest _) (list (coda--program 'coda-server-program)))))

(defun coda--visit-record (path)
  "Visit the record at PATH, in whichever folder records are kept."
  (coda--visit path)
  (unless (derived-mode-p 'coda-record-mode)
    (coda-record-mode)))

(defun coda--execute (command)
  "Have the server run COMMAND on this record, and return its result."
  (condition-case failure
      (eglot-execute
       (or (eglot-current-server) (user-error "The record has no server: try M-x eglot"))
       (list :command command :arguments (vector (eglot-path-to-uri buffer-file-name))))
    (jsonrpc-error (user-error "%s" (alist-get 'jsonrpc-error-message (cddr failure))))))

(defun coda-commit ()
  "Commit this draft, and go back to where it was parked from."
  (interactive nil coda-record-mode)
  (save-buffer)
  (when (plist-get (coda--execute "coda.commit") :record)
    (kill-buffer)))

(defun coda-discard ()
  "Delete this draft, and go back to where it was parked from."
  (interactive nil coda-record-mode)
  (when (y-or-n-p "Delete this draft?")
    (coda--execute "coda.discard")
    (set-buffer-modified-p nil)
    (kill-buffer)))

;;;; From any buffer

;;;###autoload
(defun coda-park ()
  "Open a draft that parks the thread of work at point."
  (interactive)
  (let-alist (apply #'coda--wrapup "park" "--draft"
                    (when buffer-file-name
                      (list (format "--at=%s:%d" (file-local-name buffer-file-name)
                                    (line-number-at-pos nil t)))))
    (coda--visit-record .path))
  (goto-char (1- (point-max)))
  (message "%s" (substitute-command-keys
                 "Write the next action; \\[coda-commit] commits it, \\[coda-discard] discards it")))

(defun coda--read-record (prompt)
  "Ask with PROMPT for a parked thread, and return the name of its record."
  (let* ((records (mapcar (lambda (record) (let-alist record (cons .name .next_action)))
                          (or (alist-get 'records (coda--wrapup "parked"))
                              (user-error "Nothing is parked"))))
         (completion-extra-properties
          (list :annotation-function
                (lambda (name) (concat "  " (string-replace "\n" " " (cdr (assoc name records))))))))
    (completing-read (format-prompt prompt (caar records)) records nil t nil nil (caar records))))

(defun coda--go (shown)
  "Go to the anchor of the record SHOWN, or to the record if it has none."
  (let-alist shown
    (if (not .location)
        (coda--visit-record .path)
      (coda--visit .location.path)
      (when .location.line
        (widen)
        (goto-char (point-min))
        (forward-line (1- .location.line))))
    (message "%s" (string-join `(,(concat "Next: " .next_action)
                                 ,@.changes
                                 ,@(and .command (list (concat "To get back: " .command))))
                               "\n"))))

;;;###autoload
(defun coda-parked (record)
  "Go to the next action of the parked thread RECORD."
  (interactive (list (coda--read-record "Parked thread")))
  (coda--go (coda--wrapup "show" "--" record)))

;;;###autoload
(defun coda-resume (record)
  "Close the record RECORD, and go to its next action."
  (interactive (list (coda--read-record "Resume")))
  (coda--go (coda--wrapup "resume" "--" record)))

(provide 'coda)
;;; coda.el ends here
