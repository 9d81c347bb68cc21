;;; Weak tables, finalizers, threads and their interrupts. A stale word may keep any one object, so
;;; this says only whether most of the dead have gone.
(defun tree (depth) (if (zerop depth) 1 (cons (tree (1- depth)) (tree (1- depth)))))
(defun leaves (node) (if (consp node) (+ (leaves (car node)) (leaves (cdr node))) node))
(defun soon (holds) (loop repeat 50 thereis (progn (ext:gc t) (funcall holds))))

;; ECL holds conses strongly in these, so the objects are vectors.
(let ((table (make-hash-table :test #'eq :weakness :key))
      (kept (loop for n below 100 collect (vector n))))
  (dotimes (n 2000) (setf (gethash (vector n) table) n))
  (dolist (key kept) (setf (gethash key table) (aref key 0)))
  (format t "weak keys: ~a ~a~%"
          (soon (lambda () (< (loop for key being the hash-keys of table count key) 300)))
          (loop for key in kept sum (gethash key table))))

(let* ((kept (vector 3))
       (pointers (cons (ext:make-weak-pointer kept) (loop repeat 500 collect (ext:make-weak-pointer (vector 2))))))
  (format t "weak pointers: ~a ~a~%"
          (soon (lambda () (< (count-if #'ext:weak-pointer-value pointers) 50)))
          (eq kept (ext:weak-pointer-value (first pointers)))))

(defvar *whole* 0)
(dotimes (n 500)
  (ext:set-finalizer (vector (tree 4)) (lambda (dead) (when (= (leaves (aref dead 0)) 16) (incf *whole*)))))
(format t "finalizers: ~a~%" (soon (lambda () (> *whole* 450))))

(format t "threads: ~a~%"
        (mapcar #'mp:process-join
                (loop for id below 4 collect
                  (let ((id id))
                    (mp:process-run-function
                     id (lambda () (loop for turn below 40
                                         when (= turn (* 10 id)) do (ext:gc t)
                                         sum (leaves (tree (+ 6 id))))))))))

;; An interrupt runs in a signal's handler, on a thread that was asleep.
(let* ((answers '())
       (ready (mp:make-semaphore))
       (sleeper (mp:process-run-function
                 'sleeper (lambda () (mp:signal-semaphore ready) (loop until (= (length answers) 10) do (sleep 0.05))))))
  (mp:wait-on-semaphore ready)
  (dotimes (n 10)
    (mp:interrupt-process sleeper (lambda () (push (tree 9) answers)))
    (loop until (> (length answers) n) do (tree 10) (ext:gc t)))
  (mp:process-join sleeper)
  (format t "interrupts: ~a~%" (reduce #'+ answers :key #'leaves)))
