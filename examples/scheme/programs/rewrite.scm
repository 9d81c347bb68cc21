;;; Differentiates an expression again and again without simplifying it, and evaluates each result.
;;; The terms are pairs that live for one round, and the flonums die at once.
;;; Its optional argument is the number of rounds.
(import (scheme base) (scheme cxr) (scheme process-context) (scheme write))

(define (derive term)
  (if (pair? term)
      (let ((operands (cdr term)))
        (case (car term)
          ((+) `(+ ,@(map derive operands)))
          ((*) `(+ (* ,(derive (car operands)) ,(cadr operands))
                   (* ,(car operands) ,(derive (cadr operands)))))))
      (if (eq? term 'x) 1 0)))

(define (evaluate term x)
  (cond ((number? term) (inexact term))
        ((symbol? term) x)
        (else (apply (if (eq? (car term) '+) + *)
                     (map (lambda (operand) (evaluate operand x)) (cdr term))))))

(define (leaves term)
  (if (pair? term) (apply + (map leaves (cdr term))) 1))

(define (power-of base exponent)
  (if (= exponent 1) base `(* ,base ,(power-of base (- exponent 1)))))

(define rounds (string->number (cadr (append (command-line) '("8")))))

(let loop ((order 0) (term (power-of '(+ x 1) rounds)))
  (write `(order ,order leaves ,(leaves term) value ,(evaluate term 1.0)))
  (newline)
  (when (< order (- rounds 1))
    (loop (+ order 1) (derive term))))
