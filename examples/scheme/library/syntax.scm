;;; The derived syntax. Each definition starts a line, where the compiler looks for it.

(define-syntax let
  (syntax-rules ()
    ((_ ((name value) ...) first rest ...)
     (%let ((name value) ...) first rest ...))
    ((_ loop ((name value) ...) first rest ...)
     ((%let () (define (loop name ...) first rest ...) loop) value ...))))

(define-syntax let*
  (syntax-rules ()
    ((_ () first rest ...) (%let () first rest ...))
    ((_ ((name value) . later) first rest ...) (%let ((name value)) (let* later first rest ...)))))

(define-syntax letrec*
  (syntax-rules ()
    ((_ ((name value) ...) first rest ...)
     (%let () (define name value) ... (%let () first rest ...)))))

(define-syntax letrec
  (syntax-rules () ((_ . parts) (letrec* . parts))))

(define-syntax let*-values
  (syntax-rules ()
    ((_ () . body) (let () . body))
    ((_ ((names value) . later) . body)
     (call-with-values (lambda () value) (lambda names (let*-values later . body))))))

;; Each value is wrapped in a thunk outside the scope of the names.
(define-syntax let-values
  (syntax-rules ()
    ((_ (binding) . body) (let*-values (binding) . body))
    ((_ bindings . body) (%let-values bindings () body))))

(define-syntax %let-values
  (syntax-rules ()
    ((_ () bindings body) (let*-values bindings . body))
    ((_ ((names value) . later) (done ...) body)
     (let ((produce (lambda () value))) (%let-values later (done ... (names (produce))) body)))))

(define-syntax define-values
  (syntax-rules ()
    ((_ (name ...) value)
     (%define-each (call-with-values (lambda () value) (lambda (name ...) (list name ...)))
                   name ...))
    ((_ (name ... . rest) value)
     (%define-each (let-values (((name ... . rest) value)) (list name ... rest)) name ... rest))))

(define-syntax %define-each
  (syntax-rules ()
    ((_ results) (define done results))
    ((_ results name . names)
     (begin (define held results) (define name (car held)) (%define-each (cdr held) . names)))))

(define-syntax letrec-syntax
  (syntax-rules ()
    ((_ ((keyword rules) ...) . body) (let () (define-syntax keyword rules) ... (let () . body)))))

(define-syntax and
  (syntax-rules ()
    ((_) #t)
    ((_ last) last)
    ((_ first . rest) (if first (and . rest) #f))))

(define-syntax when
  (syntax-rules () ((_ test . body) (if test (begin . body)))))

(define-syntax unless
  (syntax-rules () ((_ test . body) (if (not test) (begin . body)))))

(define-syntax cond
  (syntax-rules (else =>)
    ((_) (begin))
    ((_ (else first . rest)) (begin first . rest))
    ((_ (test) . clauses) (or test (cond . clauses)))
    ((_ (test => receiver) . clauses)
     (%let ((outcome test)) (if outcome (receiver outcome) (cond . clauses))))
    ((_ (test . body) . clauses) (if test (begin . body) (cond . clauses)))))

(define-syntax case
  (syntax-rules () ((_ key . clauses) (%let ((held key)) (%case held . clauses)))))

(define-syntax %case
  (syntax-rules (else =>)
    ((_ key) (begin))
    ((_ key (data => receiver) . clauses) (%case key (data (receiver key)) . clauses))
    ((_ key (else . body)) (begin . body))
    ((_ key ((datum ...) . body) . clauses)
     (if (or (eqv? key 'datum) ...) (begin . body) (%case key . clauses)))))

(define-syntax do
  (syntax-rules ()
    ((_ ((name start . step) ...) (test . results) command ...)
     (let loop ((name start) ...)
       (if test
           (begin . results)
           (begin command ... (loop (%step name . step) ...)))))))

(define-syntax %step
  (syntax-rules () ((_ name) name) ((_ name step) step)))

(define-syntax quasiquote
  (syntax-rules () ((_ template) (%quasi template ()))))

;; The second operand has one element for each enclosing quasiquote but the outermost.
(define-syntax %quasi
  (syntax-rules (quasiquote unquote unquote-splicing)
    ((_ (unquote form) ()) form)
    ((_ ((unquote-splicing form)) ()) form)
    ((_ ((unquote-splicing form) . rest) ()) (append form (%quasi rest ())))
    ((_ (unquote form) (level . depth)) (cons 'unquote (%quasi (form) depth)))
    ((_ (unquote-splicing form) (level . depth)) (cons 'unquote-splicing (%quasi (form) depth)))
    ((_ (quasiquote form) depth) (cons 'quasiquote (%quasi (form) (#t . depth))))
    ((_ (first . rest) depth) (cons (%quasi first depth) (%quasi rest depth)))
    ((_ #(element ...) depth) (list->vector (%quasi (element ...) depth)))
    ((_ datum depth) 'datum)))

(define-syntax define-record-type
  (syntax-rules ()
    ((_ name (constructor parameter ...) predicate (field . procedures) ...)
     (begin
       (define type (list 'name 'field ...))
       (define name type)
       (%field-index type 'parameter) ...
       (define constructor
         (let ((field #f) ...)
           (define (constructor parameter ...) (%record type field ...))
           constructor))
       (define (predicate object) (%record? object type))
       (%define-field type field . procedures) ...))))

(define-syntax %define-field
  (syntax-rules ()
    ((_ type field) (begin))
    ((_ type field accessor)
     (begin (define index (%field-index type 'field))
            (define (accessor record) (%field record type index))))
    ((_ type field accessor modifier)
     (begin (%define-field type field accessor)
            (define index (%field-index type 'field))
            (define (modifier record value) (%field record type index value))))))

(define-syntax case-lambda
  (syntax-rules ()
    ((_ (names . body) ...) (%dispatch (list (cons 'names (lambda names . body)) ...)))))

(define-syntax parameterize
  (syntax-rules ()
    ((_ ((parameter value) ...) . body)
     (%parameterize (list parameter ...) (list value ...) (lambda () . body)))))

(define-syntax guard
  (syntax-rules (else)
    ((_ (name clause ... (else . last)) . body)
     (%guard (lambda () . body) (lambda (name) (cond clause ... (else . last)))))
    ((_ (name clause ...) . body)
     (guard (name clause ... (else (raise-continuable name))) . body))))

(define-syntax delay-force
  (syntax-rules () ((_ promise) (%record %promise (cons #f (lambda () promise))))))

(define-syntax delay
  (syntax-rules () ((_ value) (delay-force (%record %promise (cons #t value))))))
