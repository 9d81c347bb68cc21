;;; Builds short-lived trees beside a long-lived one, whose branches it keeps replacing.
;;; Its optional argument is the long-lived tree's depth.
(import (scheme base) (scheme process-context) (scheme write))

(define-record-type node (make-node left right) node?
  (left left set-left!)
  (right right set-right!))

(define (grow depth)
  (and (> depth 0) (make-node (grow (- depth 1)) (grow (- depth 1)))))

(define (size tree)
  (if tree (+ 1 (size (left tree)) (size (right tree))) 0))

;; Follows the bits of `path` down for `steps`, and puts `branch` there.
(define (graft! tree path steps branch)
  (cond ((> steps 1)
         (graft! (if (odd? path) (left tree) (right tree)) (quotient path 2) (- steps 1) branch))
        ((odd? path) (set-left! tree branch))
        (else (set-right! tree branch))))

(define depth (string->number (cadr (append (command-line) '("20")))))
(define old-tree (grow depth))

(do ((small 4 (+ small 4))) ((>= small depth))
  (do ((path 0 (+ path 1))
       (nodes 0 (+ nodes (size (grow small)))))
      ((= path (expt 2 (- depth small -1)))
       (write `(depth ,small trees ,path nodes ,nodes))
       (newline))
    (graft! old-tree path (- depth small) (grow small))))

(write `(old nodes ,(size old-tree)))
(newline)
