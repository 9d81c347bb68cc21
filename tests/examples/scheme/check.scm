;;; Goes ahead of each case. A check prints only when it fails, and (report) gives the count.
(define passed 0)

(define-syntax check
  (syntax-rules (=> raises)
    ((_ form => expected) (compare 'form form 'expected))
    ((_ form raises message) (compare 'form (message-of (lambda () form)) message))))

(define (compare form actual expected)
  (if (equal? actual expected)
      (set! passed (+ passed 1))
      (begin (write (list form 'gave actual 'not expected)) (newline))))

(define (message-of thunk)
  (guard (failure ((error-object? failure) (error-object-message failure)))
    (thunk)
    'no-error))

(define (report)
  (display passed)
  (display " checks passed\n"))
