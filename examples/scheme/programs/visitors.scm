;;; Keeps a window of recent visitors. Each has a fresh symbol for a name, and notes in a weak table
;;; that point back at it, so memory stays bounded only if the weak structures let go.
;;; Its optional argument is the number of visitors.
(import (scheme base) (scheme process-context) (scheme write))

(define-record-type visitor (make-visitor name) visitor? (name visitor-name))

(define visitors (string->number (cadr (append (command-line) '("1000000")))))
(define window (make-vector (+ 1 (quotient visitors 100)) #f))
(define by-name (make-hash-table eq?))
(define notes (make-weak-hash-table))

(define (name-of number)
  (string->symbol (string-append "visitor-" (number->string number))))

(define (admit! number)
  (let* ((place (modulo number (vector-length window)))
         (leaving (vector-ref window place))
         (arriving (make-visitor (name-of number))))
    (when leaving (hash-table-delete! by-name (visitor-name leaving)))
    (vector-set! window place arriving)
    (hash-table-set! by-name (visitor-name arriving) arriving)
    (hash-table-set! notes arriving (cons arriving (make-vector 8 number)))))

;; The number in a visitor's notes, or 0 if it has left.
(define (recall number)
  (let ((found (hash-table-ref/default by-name (name-of number) #f)))
    (if found (vector-ref (cdr (hash-table-ref notes found)) 7) 0)))

(do ((number 0 (+ number 1))
     (total 0 (+ total (recall (- number (modulo (* number 7) (* 2 (vector-length window))))))))
    ((= number visitors)
     (write `(present ,(hash-table-size by-name) total ,total))
     (newline))
  (admit! number))
