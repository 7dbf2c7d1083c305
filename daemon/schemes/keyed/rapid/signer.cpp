#include "schemes/keyed/rapid/signer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.hpp"
#include "crypto/openssl/random.hpp"

namespace v2xauth::keyed {

using crypto::RapidEntries;
using crypto::RapidToken;
using crypto::rsa::Number;

TokenPool::Maker token_maker(std::shared_ptr<const crypto::RapidKey> key,
                             std::shared_ptr<crypto::RootTaker> roots) {
  // Batches start small, so that the first message does not wait for thousands of tokens.
  return [key = std::move(key), roots = std::move(roots), batch = size_t{32}](std::span<Token> room) mutable {
    batch = std::min(2 * batch, roots->best_batch());
    SecretVector<Number> numbers(std::min(room.size(), batch));
    for (size_t i = 0; i < numbers.size(); ++i) {
      crypto::randomise(room[i].name);
      numbers[i] = key->hash_of(room[i].name);
    }
    roots->take_roots(numbers);
    for (size_t i = 0; i < numbers.size(); ++i) room[i].root = numbers[i];
    return numbers.size();
  };
}

RapidSigner::RapidSigner(const RapidPrivate& key, const SignerOptions& options)
    : key_(key.public_part),
      hashes_(*key_.hashes()),
      warn_(options.warn),
      roots_(key, options),
      table_(hashes_.table().size_bytes(), false),
      has_root_(hashes_.entry_count()),
      cpu_(make_cpu_multiplier(hashes_)),
      device_(options.device ? options.device->make_multiplier(hashes_) : nullptr),
      tokens_(token_maker(key_.hashes(), std::make_shared<CheckedRoots>(key, options))) {
  table_.keep_private();
  cpu_->use_table(table_.as<uint64_t>());
}

RapidSigner::~RapidSigner() { explicit_bzero(table_.as<uint8_t>().data(), table_.as<uint8_t>().size()); }

bool RapidSigner::prepare_more() {
  std::vector<uint16_t> next(std::min(roots_.best_batch(), hashes_.entry_count() - prepared_));
  std::iota(next.begin(), next.end(), prepared_);
  fill_table(next);
  prepared_ += next.size();
  return !next.empty();
}

const Schema* RapidSigner::schema() const {
  const std::optional<Schema>& schema = key_.schema();
  return schema ? &*schema : nullptr;
}

void RapidSigner::check_psid(uint64_t psid) const {
  if (schema() == nullptr || std::ranges::count(schema()->psids(), psid) > 0) return;
  throw Error(fmt::format("PSID {} is outside the key's schema, which has {}", psid,
                          fmt::join(schema()->psids(), ", ")));
}

void RapidSigner::check(const scheme::Message& message) const {
  check_compact(message);
  if (schema() != nullptr) schema()->payload_of(as_text(message.payload));
}

void RapidSigner::sign_checked(std::span<const scheme::Message> messages, std::vector<Bytes>& packets) {
  SecretVector<Number> numbers(messages.size());
  std::vector<RapidToken> tokens(messages.size());
  std::vector<RapidEntries> entries(messages.size());
  // Take all tokens first, so that waiting for one does not age any message's timestamp.
  for (size_t i = 0; i < messages.size(); ++i) {
    const Secret<Token> token = tokens_.take();
    tokens[i] = token.name;
    numbers[i] = token.root;
  }
  std::vector<uint16_t> missing;
  for (size_t i = 0; i < messages.size(); ++i) {
    packets.push_back(without_signature(messages[i], tokens[i], entries[i]));
    std::ranges::copy_if(std::span(entries[i]).first(hashes_.positions()), std::back_inserter(missing),
                         [&](uint16_t entry) { return !has_root_[entry]; });
  }
  fill_table(std::move(missing));
  multiply(numbers, entries, tokens);
  const size_t signature_bytes = hashes_.modulus().bytes();
  for (size_t i = 0; i < messages.size(); ++i) {
    packets[i].resize(packets[i].size() + signature_bytes);
    crypto::rsa::to_big_endian(numbers[i], std::span(packets[i]).last(signature_bytes));
  }
}

Bytes RapidSigner::without_signature(const scheme::Message& message, const RapidToken& token,
                                     RapidEntries& entries) const {
  const Bytes places = schema() != nullptr ? schema()->payload_of(as_text(message.payload)) : Bytes();
  link::Writer packet = compact_message(key_.type(), key_.name(), message.psid, compact_time_of(message),
                                        schema() != nullptr ? ByteView(places) : message.payload);
  entries = key_.entries_of(token, packet.bytes()).value();
  return packet.raw(token).bytes();
}

void RapidSigner::fill_table(std::vector<uint16_t> entries) {
  std::erase_if(entries, [&](uint16_t entry) { return has_root_[entry]; });
  if (entries.empty()) return;
  std::ranges::sort(entries);
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
  const size_t limbs = hashes_.modulus().limbs();
  SecretVector<Number> roots(entries.size());
  for (size_t i = 0; i < entries.size(); ++i)
    std::copy_n(hashes_.hash_of(entries[i]), limbs, roots[i].begin());
  roots_.take_roots(roots);
  for (size_t i = 0; i < entries.size(); ++i) {
    std::copy_n(roots[i].begin(), limbs, &table_.as<uint64_t>()[entries[i] * limbs]);
    has_root_[entries[i]] = true;
  }
  device_has_table_ = false;
}

void RapidSigner::multiply(std::span<Number> numbers, std::span<const RapidEntries> entries,
                           std::span<const RapidToken> tokens) {
  constexpr size_t fewest_for_a_device = 32;
  if (device_ && numbers.size() >= fewest_for_a_device) {
    try {
      multiply_on_device(numbers, entries, tokens);
      return;
    } catch (const Error& error) {
      device_.reset();
      warn_(std::string("the CPU signs from now on, since the GPU has failed: ") + error.what());
    }
  }
  cpu_->multiply(numbers, entries);
}

/// Checks only a sample: receivers refuse a wrong product, and its token keeps it from revealing the table.
void RapidSigner::multiply_on_device(std::span<Number> numbers, std::span<const RapidEntries> entries,
                                     std::span<const RapidToken> tokens) {
  constexpr size_t checked_one_in = 16;
  if (!std::exchange(device_has_table_, true)) device_->use_table(table_.as<uint64_t>());
  SecretVector<Number> products(numbers.begin(), numbers.end());
  device_->multiply(products, entries);
  for (size_t i = (products.size() - 1) % checked_one_in; i < products.size(); i += checked_one_in) {
    const Number token_hash = hashes_.hash_of(tokens[i]);
    crypto::rsa::Equation equation{&hashes_.form(), products[i].data(), {token_hash.data()}};
    for (size_t position = 0; position < hashes_.positions(); ++position)
      equation.factors[position + 1] = hashes_.hash_of(entries[i][position]);
    if (!holds(equation, crypto::this_processor().instructions.back())) throw Error("a signature is wrong");
  }
  std::ranges::copy(products, numbers.begin());
}

std::unique_ptr<scheme::Signer> RapidPrivate::signer(const scheme::SignerFiles& /*files*/,
                                                     const SignerOptions& options) const {
  return std::make_unique<RapidSigner>(*this, options);
}

}  // namespace v2xauth::keyed
