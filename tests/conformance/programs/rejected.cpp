// Misuse that must not compile. Each test defines one of the macros.
#include <tenure/tenure.hpp>

struct Node {
  tenure::Ref<Node> next;
  static constexpr auto references = tenure::fields(&Node::next);
};

struct alignas(128) OverAligned {
  char byte;
};

struct PlainPointer {
  Node* next;
  static constexpr auto references = tenure::fields(&PlainPointer::next);
};

struct Stranger {
  static constexpr auto references = tenure::fields(&Node::next);
};

void misuse() {
#if defined(AnOverAlignedObject)
  tenure::make<OverAligned>();
#elif defined(AnOverAlignedElement)
  tenure::make_array<OverAligned>(1);
#elif defined(APlainPointerInReferences)
  tenure::make<PlainPointer>();
#elif defined(AnotherTypesMemberInReferences)
  tenure::make<Stranger>();
#elif defined(AnArrayOfStructsWithDestructors)
  tenure::make_array<std::string>(1);
#endif
}
