#include "base/memory/lru_map.hpp"
#include "base/text.hpp"
#include "tests/support/harness.hpp"

namespace v2xauth::test {
namespace {

TEST_CASE("hex is read as people paste it") {
  for (const char* text : {"03ab00", "03AB00", "03 ab 00", "03:AB:00", "0x03, 0xab, 0x00", "0X03ab00",
                           "03-ab-00\r\n", "03\302\240ab00"}) {
    CAPTURE(text);
    CHECK(from_hex(text) == Bytes{0x03, 0xab, 0x00});
  }
  for (const char* text : {"03a", "3 ab", "03xy", "0 3"}) CHECK_FALSE(from_hex(text).has_value());
}

TEST_CASE("ISO 8601 times are read in their usual forms") {
  for (const char* text :
       {"2026-03-01T12:00:00Z", "2026-03-01 12:00:00", "2026-03-01T13:30:00+01:30", "2026-03-01T07:00-0500",
        "20260301T120000Z", "2026-03-01T12:00:00.000000999Z", "2026-03-01 12:00:00 UTC"}) {
    CAPTURE(text);
    CHECK(from_iso8601(text).value().time_since_epoch() == 1'772'366'400s);
  }
  CHECK(to_iso8601(from_iso8601("2024-02-29T23:59:58,25Z").value()) == "2024-02-29T23:59:58.250000Z");
  for (const char* text : {"2026-02-30", "2026-03-01T24:00", "01/03/2026", "2026-03-01T12:00:00Zebra", ""}) {
    CHECK_FALSE(from_iso8601(text).has_value());
  }
}

TEST_CASE("printable text keeps letters and escapes what could steer a terminal") {
  CHECK(printable("Straße 道 🚗") == "Straße 道 🚗");
  CHECK(printable("a\x1b[2J\n\x7f") == "a\\x1b[2J\\x0a\\x7f");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable(as_text(hex("e280ae"))) == "\\xe2\\x80\\xae");
  CHECK(printable("\xff\xc0\xaf\xed\xa0\x80\xe2\x82") == "\\xff\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
}

TEST_CASE("text files are decoded by their byte-order mark in pieces of any size") {
  const Bytes file = GENERATE(hex("efbbbf 61 c3a9 f09f9a97"), hex("fffe 6100 e900 3dd897de"),
                              hex("feff 0061 00e9 d83dde97"));
  TextDecoder decoder;
  std::string text;
  decoder.decode(ByteView(file).first(3), text);
  for (const uint8_t byte : ByteView(file).subspan(3)) decoder.decode(std::array{byte}, text);
  CHECK(text == "aé🚗");
}

TEST_CASE("a stray surrogate loses no text after it") {
  CHECK(decode_text(hex("fffe 6100 3dd8 6200 97de 6300")) == "abc");
}

TEST_CASE("lines have any ending, and a long one is cut without shifting the numbers of the rest") {
  std::vector<std::string> pieces = {"", "d", "\n\n0123456789\rc\n", "ab\r"};
  std::string piece;
  LineReader lines(
      [&] {
        piece = pieces.back();
        if (!piece.empty()) pieces.pop_back();
        return as_bytes(piece);
      },
      4);
  for (const char* expected : {"ab", "", "01234", "c", "d"}) CHECK(lines.next() == expected);
  CHECK(lines.line_number() == 5);
  CHECK_FALSE(lines.next());
}

TEST_CASE("a reader keeps its first fault and then gives nothing") {
  const Bytes bytes = hex("010203");
  Reader in(bytes, "header");
  CHECK(in.u16() == 0x0102);
  CHECK(in.u16() == 0);
  in.entering("body");
  in.unsupported("later");
  CHECK(in.u8() == 0);
  CHECK(in.refusal().value().outcome == Outcome::malformed);
  CHECK(in.refusal().value().detail.text() == "header: cut short");
}

TEST_CASE("a detail keeps all of its text at any length") {
  Detail grown;
  Detail reused;
  std::string expected;
  for (int i = 0; i < 400; ++i) {
    expected += static_cast<char>('a' + i % 26);
    grown += expected.substr(expected.size() - 1);
    REQUIRE(Detail(grown).text() == expected);
    REQUIRE((reused = grown).text() == expected);
    REQUIRE((reused = "short").text() == "short");
  }
}

TEST_CASE("a nested length confines its reader and must be used up") {
  const Bytes bytes = hex("01020304");
  const auto read_within = [&](size_t length) {
    Reader in(bytes);
    in.within(length, [&] { in.u16(); });
    return in.ok() && in.u8() == 3;
  };
  CHECK(read_within(2));
  CHECK_FALSE(read_within(1));
  CHECK_FALSE(read_within(3));
}

TEST_CASE("an LRU map drops the entry that was used longest ago") {
  LruMap<int, int> map(2);
  map.find_or_insert(1, 10);
  map.find_or_insert(2, 20);
  CHECK(map.find_or_insert(1, 11) == 10);
  map.find_or_insert(3, 30);
  CHECK(map.size() == 2);
  CHECK(map.find(1) != nullptr);
  CHECK(map.find(2) == nullptr);
  CHECK(*map.find(3) == 30);
}

TEST_CASE("an LRU map agrees with a plain list") {
  const size_t capacity = GENERATE(1, 5, 40);
  LruMap<int, int> map(capacity);
  std::vector<std::pair<int, int>> oldest_first;
  std::mt19937 random(5);
  for (int step = 0; step < 5000; ++step) {
    const int key = 16 * static_cast<int>(random() % (2 * capacity));
    const auto found = std::ranges::find(oldest_first, key, &std::pair<int, int>::first);
    const int value = found != oldest_first.end() ? found->second : step;
    if (found != oldest_first.end()) oldest_first.erase(found);
    if (random() % 4 == 0) {
      map.erase(key);
    } else {
      REQUIRE(map.find_or_insert(key, step) == value);
      oldest_first.emplace_back(key, value);
      if (oldest_first.size() > capacity) oldest_first.erase(oldest_first.begin());
    }
    REQUIRE(map.size() == oldest_first.size());
  }
}

}  // namespace
}  // namespace v2xauth::test
