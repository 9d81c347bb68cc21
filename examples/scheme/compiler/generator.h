/* Tree to bytecode. */
#ifndef SCHEME_GENERATOR_H
#define SCHEME_GENERATOR_H

#include "compiler/tree.h"

/* A procedure of no parameters that evaluates `body`. It lasts as long as the process. */
const Procedure* generate_program(const Node* body);

#endif
