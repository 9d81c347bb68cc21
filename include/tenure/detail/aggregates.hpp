// Whether an aggregate has a member of some kind. Not for direct use.
//
// This is asked of types that have nothing to do with Tenure, so it must compile for all of them.
// It only has the compiler weigh initializers against the members, and builds nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>
#include <utility>

namespace tenure::detail {

// A slot is not trivially copyable, so no other aggregate has one.
template <class T>
concept WorthOpening = requires {
  sizeof(T);
}
&&std::is_aggregate_v<T> && !std::is_trivially_copyable_v<T> && !std::is_empty_v<T>;

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-internal"
#pragma GCC diagnostic ignored "-Wunused-function"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif

// Its function comes to be defined once a member is found. Since the class is a nested one, looking
// that function up does not instantiate the arguments of `T`.
template <class T>
struct Finding {
  struct Key {
    friend auto was_found(Key key);
  };
};

template <class T, bool is_found>
struct Report {};
template <class T>
struct Report<T, true> {
  friend auto was_found(typename Finding<T>::Key /*key*/) {}
};

// One that `opens` goes into the bases and members that are aggregates, by brace elision. It cannot
// pass a reference to an aggregate, as the other can.
template <class T, template <class> class IsWanted, bool opens>
struct MemberSearch {
  // Each element of an array counts as one.
  static constexpr std::size_t most_members = std::min<std::size_t>(sizeof(T) + 8, 1024);
  static constexpr std::size_t most_required_members = std::min<std::size_t>(most_members, 64);

  template <class Member>
  static constexpr bool is_wanted() {
    if constexpr (requires { sizeof(Member); } && !WorthOpening<Member>) {
      return IsWanted<Member>::value;
    } else {
      return false;
    }
  }

  struct Initializer {
    template <class Member, std::size_t = sizeof(Report<T, is_wanted<Member>()>)>
    requires(!(opens && WorthOpening<Member>)) operator Member() const&&;
    template <class Referent>
    requires(!(opens && WorthOpening<Referent>)) operator Referent&() const&;
  };
  template <std::size_t>
  using Nth = Initializer;

  struct Anything {
    Anything(...);
  };
  // A call is ambiguous if the initializers suit a `T`.
  static void take(T aggregate);
  static void take(Anything anything);

  template <std::size_t... index>
  static constexpr bool takes(std::index_sequence<index...> /*members*/) {
    return !requires { MemberSearch::take({Nth<index>{}...}); };
  }

  template <std::size_t members>
  struct Outcome {
    static constexpr bool value = requires { was_found(typename Finding<T>::Key{}); };
  };

  // Halves its way to one initializer for each member. First it counts up to a number that will do,
  // since too few fail as too many do if they leave out a member that needs one.
  template <std::size_t fewest = 1, std::size_t most = 0>
  static constexpr auto search() {
    constexpr std::size_t middle = (fewest + most + 1) / 2;
    if constexpr (most == 0 && takes(std::make_index_sequence<fewest>{})) {
      return search<fewest, most_members>();
    } else if constexpr (most == 0 && fewest < most_required_members) {
      return search<fewest + 1>();
    } else if constexpr (fewest >= most) {
      return Outcome<fewest>{};
    } else if constexpr (takes(std::make_index_sequence<middle>{})) {
      return search<middle, most>();
    } else {
      return search<fewest, middle - 1>();
    }
  }
};

#pragma GCC diagnostic pop

// A program may ask about one `IsWanted` only.
template <class T, template <class> class IsWanted>
concept HasMember = WorthOpening<T> &&(decltype(MemberSearch<T, IsWanted, true>::search())::value ||
                                       decltype(MemberSearch<T, IsWanted, false>::search())::value);

}  // namespace tenure::detail
