;;; Multiple values, continuations, exceptions, parameters and promises.

;; Stands for no value. It never reaches a program.
(define %none (list 'none))

(define (%field-index type field)
  (let ((rest (memq field (cdr type))))
    (if rest (- (length type) (length rest)) (error "the record type has no such field:" field))))

(define (apply procedure first . rest)
  (define (spread first rest)
    (if (null? rest) first (cons first (spread (car rest) (cdr rest)))))
  (%apply procedure (spread first rest)))

(define (%dispatch clauses)
  (define (fits? names arguments)
    (if (pair? names)
        (and (pair? arguments) (fits? (cdr names) (cdr arguments)))
        (or (symbol? names) (null? arguments))))
  (lambda arguments
    (let try ((rest clauses))
      (cond ((null? rest) (error "no case-lambda clause takes the arguments" arguments))
            ((fits? (caar rest) arguments) (%apply (cdar rest) arguments))
            (else (try (cdr rest)))))))

(define %values '(values list))

(define (%bundle results)
  (if (and (pair? results) (null? (cdr results))) (car results) (%record %values results)))

(define (values . results) (%bundle results))

(define (call-with-values producer consumer)
  (let ((result (producer)))
    (if (%record? result %values) (%apply consumer (%field result %values 1)) (consumer result))))

;; A pair of thunks for each dynamic-wind that is under way, the innermost first.
(define %winds '())

(define (dynamic-wind before thunk after)
  (before)
  (set! %winds (cons (cons before after) %winds))
  (let ((result (thunk)))
    (set! %winds (cdr %winds))
    (after)
    result))

(define (%wind-to target)
  (cond ((eq? %winds target))
        ((> (length target) (length %winds))
         (%wind-to (cdr target))
         ((caar target))
         (set! %winds target))
        (else (let ((after (cdar %winds)))
                (set! %winds (cdr %winds))
                (after)
                (%wind-to target)))))

(define (call-with-current-continuation receiver)
  (let ((frames (%continuation)) (winds %winds) (handlers %handlers))
    (receiver (lambda results
                (%wind-to winds)
                (set! %handlers handlers)
                (%resume frames (%bundle results))))))

(define call/cc call-with-current-continuation)

(define (exit . status)
  (%wind-to '())
  (%apply emergency-exit status))

(define %handlers '())

(define (%with-handlers handlers thunk)
  (%let ((outer %handlers))
    (set! %handlers handlers)
    (%let ((result (thunk)))
      (set! %handlers outer)
      result)))

(define (with-exception-handler handler thunk) (%with-handlers (cons handler %handlers) thunk))

(define (raise-continuable object)
  (%let ((handlers %handlers))
    (if (pair? handlers)
        (%with-handlers (cdr handlers) (lambda () ((car handlers) object)))
        (if (error-object? object)
            (%abort (error-object-message object) (error-object-irritants object))
            (%abort "nothing handled the exception" (list object))))))

(define (raise object)
  (raise-continuable object)
  (set! %handlers (cdr %handlers))
  (raise (if (error-object? object)
             object
             (%record %error 'general "a handler returned from the exception" (list object)))))

(define (%guard body handler)
  ((call/cc (lambda (leave)
              (with-exception-handler
               (lambda (object) (leave (lambda () (handler object))))
               (lambda () (let ((result (body))) (lambda () result))))))))

(define %error '(error kind message irritants))
;; The machine calls this for an error in a primitive or an instruction.
(define (%raise-error kind message irritants) (raise (%record %error kind message irritants)))
(define (error message . irritants) (%raise-error 'general message irritants))
(define (error-object? object) (%record? object %error))
(define (error-object-message object) (%field object %error 2))
(define (error-object-irritants object) (%field object %error 3))
(define (read-error? object) (and (error-object? object) (eq? (%field object %error 1) 'read)))
(define (file-error? object) (and (error-object? object) (eq? (%field object %error 1) 'file)))

;; Given %none, a parameter reveals the pair of its value and its converter.
(define (make-parameter value . converter)
  (let* ((convert (if (pair? converter) (car converter) values))
         (cell (cons (convert value) convert)))
    (lambda request (if (and (pair? request) (eq? (car request) %none)) cell (car cell)))))

(define (%parameterize parameters settings body)
  (define cells (map (lambda (parameter) (parameter %none)) parameters))
  (define held (map (lambda (cell setting) ((cdr cell) setting)) cells settings))
  (define (swap!)
    (let ((current (map car cells)))
      (for-each set-car! cells held)
      (set! held current)))
  (dynamic-wind swap! body swap!))

;; Its state is (#t . value) or (#f . thunk), and is shared along a chain of delay-force.
(define %promise '(promise state))
(define (promise? object) (%record? object %promise))
(define (make-promise object) (if (promise? object) object (%record %promise (cons #t object))))

(define (force promise)
  (let ((state (if (promise? promise) (%field promise %promise 1) (cons #t promise))))
    (if (car state)
        (cdr state)
        (let* ((next ((cdr state))) (state (%field promise %promise 1)))
          (unless (car state)
            (set-car! state (car (%field next %promise 1)))
            (set-cdr! state (cdr (%field next %promise 1)))
            (%field next %promise 1 state))
          (force promise)))))
