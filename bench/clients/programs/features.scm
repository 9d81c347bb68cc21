;; Weak tables, guardians, continuations, fork and threads. A stale word may keep any one object,
;; so this says only whether most of the dead have gone.
(use-modules (ice-9 threads) (ice-9 weak-vector) (srfi srfi-1) (system foreign))

(define (say . parts) (for-each display parts) (newline))
(define (tree depth) (if (zero? depth) 1 (cons (tree (- depth 1)) (tree (- depth 1)))))
(define (leaves node) (if (pair? node) (+ (leaves (car node)) (leaves (cdr node))) node))
(define (soon? holds?)
  (let try ((left 200)) (or (holds?) (and (> left 0) (begin (gc) (usleep 5000) (try (- left 1)))))))

;; First, since Guile warns of a fork beside other threads.
(let* ((kept (tree 12)) (child (primitive-fork)))
  (when (zero? child)
    (for-each (lambda (turn) (tree 10) (when (zero? (modulo turn 20)) (gc))) (iota 60))
    (primitive-_exit (if (= (leaves kept) 4096) 7 1)))
  (say "fork: " (status:exit-val (cdr (waitpid child)))))

(for-each
 (lambda (name make)
   (let ((table (make)) (kept (map (lambda (n) (cons (list n) (list (- n)))) (iota 100))))
     (for-each (lambda (n) (hashq-set! table (list n) (list n))) (iota 3000))
     (for-each (lambda (pair) (hashq-set! table (car pair) (cdr pair))) kept)
     (say name ": " (soon? (lambda () (< (hash-fold (lambda (k v n) (+ n 1)) 0 table) 400)))
          " " (every (lambda (pair) (eq? (hashq-ref table (car pair)) (cdr pair))) kept))))
 '("weak keys" "weak values" "both weak")
 (list make-weak-key-hash-table make-weak-value-hash-table make-doubly-weak-hash-table))

(let ((weak (make-weak-vector 1000 #f)) (kept (map list (iota 500))))
  (for-each (lambda (n object) (weak-vector-set! weak n object)) (iota 1000) (append kept (map list (iota 500))))
  (say "weak vector: " (soon? (lambda () (< (count (lambda (n) (weak-vector-ref weak n)) (iota 1000)) 550)))
       " " (every (lambda (n object) (eq? (weak-vector-ref weak n) object)) (iota 500) kept)))

(let ((guardian (make-guardian)) (whole 0) (kept (tree 3)))
  (guardian kept)
  (for-each (lambda (n) (guardian (tree 4))) (iota 500))
  (say "guardian: "
       (soon? (lambda ()
                (let next ((dead (guardian)))
                  (when dead
                    (unless (= (leaves dead) 16) (error "a guardian returned" dead))
                    (set! whole (+ whole 1))
                    (next (guardian))))
                (> whole 450)))
       " " (leaves kept)))

(say "symbols: " (let ((kept (string->symbol "s77")))
                   (for-each (lambda (n) (string->symbol (format #f "s~a" n))) (iota 3000))
                   (gc)
                   (eq? kept (string->symbol "s77"))))

;; `hash-fold` is in C, so this continuation holds a copy of the C stack.
(let ((resume #f) (turns 0) (table (make-hash-table)))
  (hashq-set! table 'only (tree 8))
  (let ((sum (hash-fold (lambda (key node sum) (+ (call/cc (lambda (k) (set! resume k) 0)) (leaves node))) 0 table)))
    (set! turns (+ turns 1))
    (gc)
    (if (< turns 5) (resume (leaves (tree turns))) (say "continuation: " sum))))
(let ((tag (make-prompt-tag)))
  (define (walk node)
    (if (pair? node) (begin (walk (car node)) (walk (cdr node))) (abort-to-prompt tag node)))
  (say "generator: "
       (let next ((step (lambda () (walk (tree 11)) #f)) (sum 0))
         (or (call-with-prompt tag step (lambda (rest leaf) (next rest (+ sum leaf)))) sum))))

(say "bignums: " (modulo (fold * 1 (iota 2000 1)) 1000000007))
(say "pointers: " (let ((texts (map (lambda (n) (string->pointer (number->string n))) (iota 1000))))
                    (gc)
                    (apply + (map (compose string->number pointer->string) texts))))

(let ((shared (make-weak-key-hash-table)) (lock (make-mutex)) (total 0))
  (for-each join-thread
            (map (lambda (id)
                   (call-with-new-thread
                    (lambda ()
                      (do ((turn 0 (+ turn 1))) ((= turn 100))
                        (let ((own (tree 9)))
                          (hashq-set! shared own id)
                          (when (= turn (* 20 id)) (usleep 2000) (gc))
                          (with-mutex lock (set! total (+ total (leaves own) (hashq-ref shared own)))))))))
                 (iota 4)))
  (say "threads: " total " " (apply + (par-map (lambda (depth) (leaves (tree depth))) (iota 12)))))
