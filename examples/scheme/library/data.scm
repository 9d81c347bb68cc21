;;; The procedures on data that call other procedures, or are short in Scheme.

(define (boolean? object) (or (eq? object #t) (eq? object #f)))
(define (symbol=? a b) (eq? a b))

;;; Numbers

(define real? number?)
(define complex? number?)
(define exact-integer? exact?)
(define exact->inexact inexact)
(define inexact->exact exact)
(define truncate-quotient quotient)
(define truncate-remainder remainder)
(define floor-remainder modulo)
(define (floor/ a b) (values (floor-quotient a b) (modulo a b)))
(define (truncate/ a b) (values (quotient a b) (remainder a b)))
(define (nan? x) (not (= x x)))
(define (infinite? x) (= (abs x) +inf.0))
(define (finite? x) (< (abs x) +inf.0))
(define (rational? object) (and (number? object) (finite? object)))
(define (square x) (* x x))

(define (exact-integer-sqrt n)
  (let shrink ((root (exact (floor (sqrt n)))))
    (if (> (square root) n) (shrink (- root 1)) (values root (- n (square root))))))

(define (gcd . numbers)
  (define (euclid a b) (if (zero? b) (abs a) (euclid b (remainder a b))))
  (fold euclid 0 numbers))

(define (lcm . numbers)
  (fold (lambda (a b) (if (zero? a) 0 (abs (* (quotient a (gcd a b)) b)))) 1 numbers))

;;; Lists

(define (make-list count . fill) (vector->list (apply make-vector count fill)))
(define (list-set! items index value) (set-car! (list-tail items index) value))

(define (fold combine result items)
  (if (null? items) result (fold combine (combine (car items) result) (cdr items))))

(define (filter keep? items)
  (reverse (fold (lambda (item kept) (if (keep? item) (cons item kept) kept)) '() items)))

(define (%map procedure items)
  (if (null? items) '() (cons (procedure (car items)) (%map procedure (cdr items)))))

;; The first elements of the lists, the second ones, and so on until one list ends.
(define (%rows lists)
  (if (memq '() lists) '() (cons (%map car lists) (%rows (%map cdr lists)))))

(define (map procedure items . others)
  (if (null? others)
      (%map procedure items)
      (%map (lambda (row) (%apply procedure row)) (%rows (cons items others)))))

(define (for-each procedure items . others)
  (if (null? others)
      (do ((rest items (cdr rest))) ((null? rest)) (procedure (car rest)))
      (for-each (lambda (row) (%apply procedure row)) (%rows (cons items others)))))

(define (member item items . same?)
  (cond ((null? same?) (%member item items))
        ((null? items) #f)
        (((car same?) item (car items)) items)
        (else (member item (cdr items) (car same?)))))

(define (assoc key entries . same?)
  (if (null? same?)
      (%assoc key entries)
      (cond ((member key entries (lambda (key entry) ((car same?) key (car entry)))) => car)
            (else #f))))

;;; Vectors and strings

(define (vector-map procedure . vectors)
  (list->vector (apply map procedure (map vector->list vectors))))
(define (vector-for-each procedure . vectors) (apply for-each procedure (map vector->list vectors)))
(define (string-map procedure . strings)
  (list->string (apply map procedure (map string->list strings))))
(define (string-for-each procedure . strings) (apply for-each procedure (map string->list strings)))
(define (string->vector . span) (list->vector (apply string->list span)))
(define (vector->string . span) (list->string (apply vector->list span)))
(define (string-upcase text) (string-map char-upcase text))
(define (string-downcase text) (string-map char-downcase text))
(define (string-ci=? . strings) (apply string=? (map string-downcase strings)))
(define (char-ci=? . characters) (apply char=? (map char-downcase characters)))
(define (digit-value digit) (string->number (string digit)))

;;; Hash tables and ephemerons

(define (make-eq-hash-table) (make-hash-table eq?))
(define (hash-table-exists? table key) (not (eq? (hash-table-ref/default table key %none) %none)))
(define hash-table-contains? hash-table-exists?)
(define (hash-table-keys table) (map car (hash-table->alist table)))
(define (hash-table-values table) (map cdr (hash-table->alist table)))

(define (hash-table-ref table key . otherwise)
  (let ((value (hash-table-ref/default table key %none)))
    (cond ((not (eq? value %none)) value)
          ((pair? otherwise) ((car otherwise)))
          (else (error "hash-table-ref: no such key:" key)))))

(define (hash-table-update! table key update . otherwise)
  (hash-table-set! table key (update (apply hash-table-ref table key otherwise))))

(define (hash-table-update!/default table key update default)
  (hash-table-set! table key (update (hash-table-ref/default table key default))))

(define (hash-table-walk table visit)
  (for-each (lambda (entry) (visit (car entry) (cdr entry))) (hash-table->alist table)))

;; An argument is alive until its call is made.
(define (reference-barrier key) (begin))

;;; Ports and time

(define close-input-port close-port)
(define close-output-port close-port)

(define (call-with-port port procedure)
  (let ((result (procedure port)))
    (close-port port)
    result))

(define (call-with-input-file name procedure) (call-with-port (open-input-file name) procedure))
(define (call-with-output-file name procedure) (call-with-port (open-output-file name) procedure))
(define (jiffies-per-second) 1000000)
(define (current-second) (/ (%time-of-day) 1e6))
