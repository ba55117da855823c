;;; coda.el --- Park a thread of work, and pick it up again  -*- lexical-binding: t; -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "30.1"))
;; Keywords: vc, convenience
;; SPDX-License-Identifier: MIT OR Apache-2.0

;;; Commentary:

;; `coda-park' opens a draft that holds the branch, the changed files and the
;; current line.  Write the next action, and commit it with C-c C-c.
;; `coda-parked' and `coda-resume' lead back to the line, and `coda-wrapup'
;; runs the whole ritual.
;;
;; Eglot runs one server per buffer, and a source file has its own.  So eglot
;; serves records alone, and each command starts a coda-lsp for itself, which
;; takes a few milliseconds.

;;; Code:

(require 'eglot)
(require 'jsonrpc)
(require 'term)

(defgroup coda nil
  "Park a thread of work, and pick it up again."
  :group 'tools)

(defcustom coda-server-program "coda-lsp"
  "The language server, which parks, lists and resumes threads."
  :type 'string)

(defcustom coda-wrapup-program "git-wrapup"
  "The program that restores saved work, and runs the ritual."
  :type 'string)

(defun coda--program (option)
  "Return the program that OPTION names, or say what to do if it is missing."
  (let ((program (symbol-value option)))
    (unless (executable-find program t)
      (user-error "Cannot find %s: install it, or set `%s'" program option))
    program))

;;;; The server

(defun coda--uri (buffer)
  "Return the URI of BUFFER's file on its own machine."
  (let ((file (file-local-name (buffer-file-name buffer))))
    (concat "file://" (url-hexify-string file url-path-allowed-chars))))

(defun coda--here ()
  "Return this buffer's file, or its folder if it has none."
  (if buffer-file-name
      (coda--uri (current-buffer))
    (file-local-name (expand-file-name default-directory))))

(defun coda--tell-unsaved (server)
  "Tell SERVER which files have unsaved changes."
  (let ((unsaved (match-buffers (lambda (it) (and (buffer-file-name it) (buffer-modified-p it))))))
    (jsonrpc-notify server :coda/didChangeUnsaved `(:uris ,(vconcat (mapcar #'coda--uri unsaved))))))

(defun coda--has-news (buffer)
  "Whether BUFFER is Markdown to park from, or a record that its file lacks."
  (when-let* ((file (buffer-file-name buffer)))
    (if (buffer-match-p '(derived-mode . coda-record-mode) buffer)
        (or (buffer-modified-p buffer) (not (file-exists-p file)))
      (and (eq buffer (current-buffer))
           (string-match-p "\\.\\(md\\|markdown\\)\\'" file)))))

(defun coda--tell-text (server)
  "Send SERVER the text of the buffers that a command may need."
  (dolist (buffer (buffer-list))
    (when (coda--has-news buffer)
      (let ((text (with-current-buffer buffer
                    (without-restriction (buffer-substring-no-properties 1 (point-max))))))
        (jsonrpc-notify server :textDocument/didOpen
                        `(:textDocument (:uri ,(coda--uri buffer) :languageId "markdown"
                                              :version 1 :text ,text)))))))

(defun coda--run (command &rest arguments)
  "Have a server run COMMAND with ARGUMENTS.
Show what it says, and return its result."
  (let* ((said nil)
         (process (make-process :name "coda" :command (list (coda--program 'coda-server-program))
                                :connection-type 'pipe :coding 'utf-8-emacs-unix
                                :stderr (get-buffer-create " *coda log*")
                                :noquery t :file-handler t))
         (server (jsonrpc-process-connection
                  :name (symbol-name (gensym "coda")) :process process
                  :events-buffer-config '(:size 0)
                  :notification-dispatcher
                  (lambda (_server method params)
                    (when (eq method 'window/showMessage)
                      (push (plist-get params :message) said))))))
    (unwind-protect
        (condition-case failure
            (progn
              (jsonrpc-request
               server :initialize
               `(:capabilities (:window (:showDocument (:support t)))
                               :initializationOptions (:wrapupPath ,coda-wrapup-program)))
              (coda--tell-unsaved server)
              (coda--tell-text server)
              (prog1 (jsonrpc-request server :workspace/executeCommand
                                      `(:command ,command :arguments ,(vconcat arguments))
                                      :timeout nil)
                ;; The last messages may follow the result, but they precede this answer.
                (jsonrpc-request server :shutdown nil)
                (when said
                  (message "%s" (string-join (reverse said) "\n")))))
          (jsonrpc-error (user-error "%s" (alist-get 'jsonrpc-error-message (cddr failure)))))
      ;; The server finishes a command that it has begun, and then exits.
      (set-process-sentinel
       process (lambda (&rest _)
                 (mapc #'kill-buffer (list (process-buffer process) (jsonrpc-stderr-buffer server)
                                           (jsonrpc-events-buffer server)))))
      (when (process-live-p process)
        (process-send-eof process)))))

(defun coda--file (path)
  "Return the file name of PATH, which is on the machine where the server ran."
  (concat (file-remote-p default-directory) path))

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
  ;; A backup would outlast a draft that is discarded.
  (setq-local backup-inhibited t)
  (visual-line-mode)
  (eglot-ensure))

;; A record may come from anyone, and its last lines are not to set any variable.
;;;###autoload
(let ((record "/\\(?:wrapup\\|superpowers\\)/\\(?:parked\\|copies\\)/[^/]+\\.md\\'"))
  (add-to-list 'auto-mode-alist (cons record 'coda-record-mode))
  (add-to-list 'inhibit-local-variables-regexps record))

(add-to-list 'eglot-server-programs
             `((coda-record-mode :language-id "markdown")
               . ,(lambda (&rest _) (list (coda--program 'coda-server-program)))))

(defvar-local coda--origin nil
  "The marker of the place that this draft leads back to.")
(put 'coda--origin 'permanent-local t)

(defun coda--visit (shown)
  "Visit the file and the line that the server has SHOWN, and return SHOWN."
  (let* ((origin (point-marker))
         (path (plist-get shown :path))
         (is-record (or (plist-member shown :blank)
                        (equal (file-name-nondirectory path) (plist-get shown :record))))
         (enable-local-variables (and (not is-record) enable-local-variables)))
    (find-file (coda--file path))
    (when (and is-record (not (derived-mode-p 'coda-record-mode)))
      (coda-record-mode))
    (unless (eq (marker-buffer origin) (current-buffer))
      (setq coda--origin origin)))
  (when-let* ((line (plist-get shown :line)))
    (widen)
    (goto-char (point-min))
    (forward-line (1- line)))
  shown)

(defun coda--close-draft ()
  "Kill this buffer, and go back to where it was opened from."
  (let ((origin coda--origin))
    (delete-auto-save-file-if-necessary t)
    (set-buffer-modified-p nil)
    (kill-buffer)
    (when (and origin (marker-buffer origin))
      (pop-to-buffer-same-window (marker-buffer origin))
      (goto-char origin))))

(defun coda-commit (&optional secret)
  "Commit this draft, and go back.  SECRET is the answer to the question about one."
  (interactive nil coda-record-mode)
  (save-buffer)
  (when (plist-get (coda--run "coda.commit" (coda--here) secret) :record)
    (coda--close-draft)))

(defun coda-discard ()
  "Delete this draft, and go back."
  (interactive nil coda-record-mode)
  (when (y-or-n-p "Delete this draft?")
    (coda--run "coda.discard" (coda--here))
    (coda--close-draft)))

(cl-defmethod eglot-execute :around (_server action)
  "If ACTION is a command of coda's, do what the Emacs command for it does."
  (let ((arguments (append (plist-get action :arguments) nil)))
    (pcase (plist-get action :command)
      ("coda.commit" (coda-commit (nth 1 arguments)))
      ("coda.discard" (coda-discard))
      ("coda.resume" (coda--resume (car arguments) (coda--place) (nth 2 arguments)))
      ("coda.park" (coda--visit (apply #'coda--run "coda.park" arguments)))
      (_ (cl-call-next-method)))))

(defun coda--on-managed ()
  "Tell a record's server of the unsaved files, which it offers as places to start."
  (when (and (derived-mode-p 'coda-record-mode) (eglot-current-server))
    (coda--tell-unsaved (eglot-current-server))))
(add-hook 'eglot-managed-mode-hook #'coda--on-managed)

;;;; From any buffer

;;;###autoload
(defun coda-park ()
  "Open a draft that parks the thread of work at point.
On a next action in Markdown, the draft has those words."
  (interactive)
  (coda--visit (coda--run "coda.park" (coda--here) (line-number-at-pos nil t)))
  (message "%s" (substitute-command-keys
                 "Write the next action; \\[coda-commit] commits it, \\[coda-discard] discards it")))

(defun coda--place ()
  "Return where the person works: here, or in a record, where they came from."
  (let ((origin (and (derived-mode-p 'coda-record-mode) coda--origin (marker-buffer coda--origin))))
    (with-current-buffer (or origin (current-buffer))
      (coda--here))))

(defun coda--choose (prompt choices describe)
  "Ask with PROMPT for one of CHOICES, in their order.
DESCRIBE gives the words for one."
  (let* ((rows (mapcar (lambda (choice) (cons (funcall describe choice) choice)) choices))
         (table (lambda (typed predicate action)
                  (if (eq action 'metadata)
                      '(metadata (display-sort-function . identity) (cycle-sort-function . identity))
                    (complete-with-action action rows typed predicate)))))
    (cdr (assoc (minibuffer-with-setup-hook #'minibuffer-completion-help
                  (completing-read prompt table nil t nil nil (caar rows)))
                rows))))

(defun coda--read-record (list prompt)
  "Ask with PROMPT for one of the threads that the command LIST gives."
  (let ((threads (coda--run list (coda--place))))
    (when (seq-empty-p threads)
      (user-error (if (equal list "coda.parked") "Nothing is parked" "Nothing was resumed")))
    (plist-get (coda--choose prompt threads
                             (lambda (it)
                               (format "%s  (%s)  %s" (plist-get it :label) (plist-get it :details)
                                       (propertize (plist-get it :name) 'face 'shadow))))
               :name)))

;;;###autoload
(defun coda-parked (record)
  "Go to the next action of the parked thread RECORD."
  (interactive (list (coda--read-record "coda.parked" "Parked thread: ")))
  (coda--visit (coda--run "coda.jump" record (coda--place))))

(defun coda--reread (folder)
  "Reread the files under FOLDER that have changed on disk, and only there."
  (dolist (buffer (buffer-list))
    (with-current-buffer buffer
      (when (and buffer-file-name (not (buffer-modified-p)) (not (verify-visited-file-modtime))
                 (file-exists-p buffer-file-name) (file-in-directory-p buffer-file-name folder))
        (revert-buffer nil t t)))))

(defun coda--resume (record place &optional choice)
  "Resume RECORD from PLACE as CHOICE says.
Offer the ways to its work until it is closed."
  (let ((answer (coda--run "coda.resume" record place (or choice "ask"))))
    (cond ((plist-get answer :choices)
           (let ((chosen (coda--choose
                          (concat (plist-get answer :question) " ") (plist-get answer :choices)
                          (lambda (it) (format "%s: %s" (plist-get it :title) (plist-get it :detail))))))
             (coda--resume record place (plist-get chosen :choice))))
          ((plist-get answer :worktree)
           (let ((folder (file-name-as-directory (coda--file (plist-get answer :worktree)))))
             (coda--reread folder)
             (coda--resume (plist-get answer :record) (plist-get answer :worktree))
             ;; Each buffer has a directory of its own, and a record's is in no worktree.
             (unless (and (file-in-directory-p default-directory folder)
                          (not (derived-mode-p 'coda-record-mode)))
               (cd folder))))
          (t (coda--visit answer)))))

;;;###autoload
(defun coda-resume (record)
  "Go to the work of the parked thread RECORD, and close its record."
  (interactive (list (coda--read-record "coda.parked" "Resume: ")))
  (coda--resume record (coda--place)))

;;;###autoload
(defun coda-reopen (record)
  "Open the resumed thread RECORD again."
  (interactive (list (coda--read-record "coda.resumed" "Reopen: ")))
  (coda--run "coda.reopen" record (coda--place)))

;;;###autoload
(defun coda-wrapup ()
  "Run the ritual in a terminal.
Its last lines are commands to type, so a shell follows."
  (interactive)
  (let* ((program (coda--program 'coda-wrapup-program))
         (buffer (generate-new-buffer "*wrap up*")))
    (pop-to-buffer buffer)
    (term-mode)
    (term-exec buffer "wrap up" "sh" nil
               (list "-c" "trap : INT; \"$0\"; exec \"${SHELL:-sh}\"" program))
    (term-char-mode)))

(provide 'coda)
;;; coda.el ends here
