// Tenure's C++ API. docs/embedding.md gives the rules that a program must keep.
#pragma once

#include <tenure/cpp/array.hpp>
#include <tenure/cpp/errors.hpp>
#include <tenure/cpp/hash_map.hpp>
#include <tenure/cpp/heap.hpp>
#include <tenure/cpp/layout.hpp>
#include <tenure/cpp/lifetime.hpp>
#include <tenure/cpp/make.hpp>
#include <tenure/cpp/roots.hpp>
#include <tenure/cpp/scanned.hpp>
#include <tenure/cpp/scanned_allocator.hpp>
#include <tenure/cpp/slots.hpp>
#include <tenure/cpp/standard_library.hpp>
#include <tenure/cpp/string.hpp>
#include <tenure/cpp/tail.hpp>
#include <tenure/cpp/threads.hpp>
#include <tenure/cpp/vector.hpp>
#include <tenure/cpp/weak_tables.hpp>
#include <tenure/explain.hpp>
#include <tenure/options.hpp>
