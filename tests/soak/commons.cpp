#include "soak/commons.hpp"

#include <bitset>
#include <mutex>

#include "soak/require.hpp"

namespace tenure::soak {
namespace {

constexpr std::size_t notice_count = 64;
constexpr std::size_t token_count = 128;
constexpr std::size_t place_count = 2 * token_count;
constexpr std::size_t hot_spot_count = 4;

template <class T>
T& any_of(const Root<Array<T>>& array, Random& random) {
  return (*array)[random.below(array->size())];
}

// Relaxed, so that the bookkeeping gives threads no ordering that the heap does not.
void add_one(std::atomic<std::uint64_t>& sum) { sum.fetch_add(1, std::memory_order_relaxed); }

}  // namespace

struct Commons::Token {
  explicit Token(Id id) : head{0, id}, self{make_weak(this)}, cargo{make_data(id, 1)} {}

  void check() {
    checked(&head);
    require(checked(cargo.get())->id == head.id, "token {} has another's cargo", head.id);
    require(self->get() == this, "the weak reference to token {} has lost it", head.id);
  }

  Head head;
  Ref<Weak<Token>> self;
  Ref<Head> cargo;
  static constexpr auto references = fields(&Token::self, &Token::cargo);
};

struct Commons::Account {
  Mutex mutex;
  std::uint64_t balance = 0;
  Ref<std::uint64_t> receipt = make<std::uint64_t>();
  static constexpr auto references = fields(&Account::receipt);
};

Commons::Commons()
    : notices_{make_array<Slot>(notice_count)},
      watched_notices_{make_array<Ref<Weak<Head>>>(notice_count)},
      counters_{make_array<Ref<std::uint64_t>>(hot_spot_count)},
      places_{make_array<Ref<Token>>(place_count)},
      accounts_{make_array<Ref<Account>>(hot_spot_count)} {
  for (Ref<std::uint64_t>& counter : *counters_) counter = make<std::uint64_t>();
  for (Ref<Account>& account : *accounts_) account = make<Account>();
  for (Id id = 0; id < token_count; ++id) (*places_)[id] = make<Token>(id);
}

void Commons::post(Head* object, Random& random) { any_of(notices_, random) = object; }

void Commons::use_notices(Random& random) {
  const Value notice = any_of(notices_, random);
  if (notice.is_object()) {
    // Threads race to give it its hash, and to move it.
    const std::uint32_t hash = identity_hash(checked(notice));
    poll();
    require(identity_hash(notice.as<Head>()) == hash, "threads disagree on an identity hash");
  }
  switch (random.below(8)) {
    case 0: any_of(notices_, random) = Value::immediate(-1); break;
    case 1:
      copy_slots(&(*notices_)[random.below(notice_count - 8)],
                 &(*notices_)[random.below(notice_count - 8)], 8);
      break;
    case 2:
      if (notice.is_object()) any_of(watched_notices_, random) = make_weak(notice.as<Head>());
      break;
    case 3:
      if (const Weak<Head>* weak = any_of(watched_notices_, random)) {
        if (Head* revived = weak->get()) post(checked(revived), random);
      }
      break;
    default: post(make_data(static_cast<Id>(random.next()), random.below(8)), random);
  }
}

void Commons::count(Random& random) {
  Ref<std::uint64_t>& counter = any_of(counters_, random);
  std::uint64_t* seen = counter;
  while (!counter.compare_exchange(seen, make<std::uint64_t>(*seen + 1))) {
  }
  add_one(counted_);
}

void Commons::move_token(Random& random) {
  Ref<Token>& place = any_of(places_, random);
  Token* token = place;
  if (token == nullptr) return;
  token->check();
  Head* cargo = make_data(token->head.id, 1);
  token->cargo = cargo;
  // The token is replaced now and then, so that there are young ones as well as old.
  Token* successor = random.one_in(16) ? make<Token>(token->head.id) : token;
  if (!place.compare_exchange(token, nullptr)) return;
  for (Token* vacant = nullptr; !any_of(places_, random).compare_exchange(vacant, successor);) {
    vacant = nullptr;
  }
}

void Commons::deposit(Random& random) {
  Account* account = any_of(accounts_, random);
  const std::scoped_lock lock{account->mutex};
  const std::uint64_t balance = account->balance;
  require(*account->receipt == balance, "a balance of {} has a receipt for {}", balance,
          *account->receipt);
  account->receipt = make<std::uint64_t>(balance + 1);  // May collect with the lock held.
  account->balance = balance + 1;
  add_one(deposited_);
}

void Commons::audit() const {
  std::uint64_t counted = 0;
  for (const std::uint64_t* counter : *counters_) counted += *counter;
  require(counted == counted_, "the counters show {} of {} steps", counted, counted_.load());

  std::uint64_t deposited = 0;
  for (const Account* account : *accounts_) deposited += account->balance;
  require(deposited == deposited_, "the accounts show {} of {}", deposited, deposited_.load());

  std::bitset<token_count> found;
  for (Token* token : *places_) {
    if (token == nullptr) continue;
    token->check();
    require(!found.test(token->head.id), "token {} is in two places", token->head.id);
    found.set(token->head.id);
  }
  require(found.all(), "only {} of {} tokens are left", found.count(), token_count);
}

}  // namespace tenure::soak
