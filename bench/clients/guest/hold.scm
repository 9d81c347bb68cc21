;; Keeps so many MiB in vectors of 4 KiB, and replaces each of them three times.
(define mib (string->number (cadr (command-line))))
(define count (* mib 256))

(define (hold)
  (let ((kept (make-vector count #f)))
    (do ((turn 0 (+ turn 1))) ((= turn (* 4 count)))
      (vector-set! kept (modulo (* turn 7919) count) (make-vector 500 turn)))
    (format #f "kept ~a" (/ (vector-length kept) 256))))

(display (catch 'out-of-memory hold (lambda (key . details) key)))
(newline)
