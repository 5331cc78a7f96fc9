#include "harness/track/direction.h"

#include <algorithm>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/track/units.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

// Each list holds singulars.
class WordList {
 public:
  explicit WordList(std::string_view text) {
    for (const std::string_view word : words(text)) words_.insert(word);
  }

  bool has(std::string_view word) const {
    return words_.contains(word) ||
           (word.ends_with('s') && words_.contains(word.substr(0, word.size() - 1))) ||
           (word.ends_with("es") && words_.contains(word.substr(0, word.size() - 2)));
  }

 private:
  std::set<std::string_view> words_;
};

// Fewer are better, even in a second.
bool is_mishap(std::string_view word) {
  static const WordList kWords(
      "error err failure fail failed miss fault drop dropped loss lost retry retries retransmit "
      "timeout stall stalled mispredict misprediction migration collision crash eviction");
  return kWords.has(word);
}

bool is_cost(std::string_view word) {
  static const WordList kWords(
      "time latency latencies duration delay elapsed overhead jitter pause runtime walltime ns us "
      "ms nsec usec msec sec "
      "second size memory mem rss heap footprint byte kb mb gb kib mib gib alloc allocation malloc "
      "call syscall ipi cycle instruction "
      "insn cpi mpki switch energy joule watt cost bound speculation slowdown");
  return kWords.has(word) || is_mishap(word);
}

bool is_gain(std::string_view word) {
  static const WordList kWords(
      "throughput thrpt tput goodput bandwidth speedup fps qps rps tps iops mips flops mflops "
      "gflops tflops "
      "bps kbps mbps gbps pps kpps mpps");
  return kWords.has(word);
}

// These mean something else within a name, as in rate_limiter or ipc_send.
bool is_gain_at_the_end(std::string_view word) {
  static const WordList kWords(
      "ipc rate score speed hit bw accuracy efficiency coverage retiring hz");
  return kWords.has(word);
}

// More work in one of these is better.
bool is_expense(std::string_view word) {
  static const WordList kWords("s sec second ms us ns min minute hour cycle clock watt joule");
  return kWords.has(word);
}

// Not in "latency/ms" and "time/s", which give a unit, nor in "sort/min/64", which gives arguments.
bool slash_means_per(std::span<const std::string_view> all, std::size_t at) {
  static const WordList kTimes("time latency duration elapsed");
  static const WordList kWork("op req request item msg message row event packet");
  if (at + 1 == all.size() || !is_expense(all[at + 1])) return false;
  const std::string_view before = at > 0 ? all[at - 1] : "";
  const std::string_view after = all[at + 1];
  if (kTimes.has(before)) return false;
  if (before.ends_with('s') && kWork.has(before)) return true;
  if (at + 2 == all.size()) return after.size() != 2;
  return (after == "s" || after == "sec") && all[at + 2] != "/";
}

// "readBytes/s p99" as read, bytes, per, s, p99.
std::vector<std::string> name_words(std::string_view name) {
  std::string spaced;
  char last = ' ';
  for (const char c : name) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool kept = upper || (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    const bool within_unit = c == 'B' && (last == 'i' || last == 'k');
    if (upper && last >= 'a' && last <= 'z' && !within_unit) spaced += ' ';
    spaced += c == '/' ? " / " : std::string(1, kept ? c : ' ');
    last = c;
  }
  spaced = to_lower(spaced);
  const std::vector<std::string_view> all = words(spaced);
  std::vector<std::string> found;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] != "/") {
      found.emplace_back(all[i]);
    } else if (slash_means_per(all, i)) {
      found.emplace_back("per");
    }
  }
  return found;
}

// Such as "mean", "p99" or "cpu3", which say which figure of a kind it is.
bool is_qualifier(std::string_view word) {
  static const WordList kWords("mean median avg average min max total peak ratio percent pct");
  return kWords.has(word) || word.find_first_of("0123456789") != std::string_view::npos;
}

// In "throughput_mb", "bandwidth by size" and "ops_sec", the last word is not what is measured.
Better better_with_cost(std::span<const std::string> before, std::string_view cost) {
  if (cost.starts_with("sec") && !before.empty() && before.back() == "ops") return Better::kHigher;
  const bool spent = is_expense(cost) || is_mishap(cost) || cost == "time" || cost == "latency";
  return !spent && std::ranges::any_of(before, is_gain) ? Better::kHigher : Better::kLower;
}

std::optional<Better> better_by_words(std::span<const std::string> all) {
  bool at_end = true;
  for (std::size_t i = all.size(); i-- > 0;) {
    const std::string& word = all[i];
    if (i > 0 && all[i - 1] == "per") {
      if (!is_expense(word)) return better_by_words(all.first(i - 1));
      return i > 1 && is_mishap(all[i - 2]) ? Better::kLower : Better::kHigher;
    }
    if (word == "rate" && i > 0 && (is_mishap(all[i - 1]) || all[i - 1].starts_with("alloc")))
      return Better::kLower;
    if (is_gain(word) || (at_end && is_gain_at_the_end(word))) return Better::kHigher;
    if (is_cost(word)) return better_with_cost(all.first(i), word);
    at_end = at_end && is_qualifier(word);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Better> likely_better(std::string_view name, std::string_view unit) {
  constexpr std::size_t kLongestRead = 512;
  const std::vector<std::string> said =
      name_words(name.substr(name.size() - std::min(name.size(), kLongestRead)));
  unit = unit.substr(0, kLongestRead);
  const auto [amount, per] = parse_unit(unit);
  if (amount.dimension == Dimension::kTime) return Better::kLower;
  if (per && (per->dimension == Dimension::kTime || is_expense(per->thing) ||
              per->dimension == Dimension::kPower || per->dimension == Dimension::kEnergy)) {
    // A bare "/s" leaves it to the name to say of what.
    const bool bare = amount.dimension == Dimension::kCount && amount.thing.empty();
    const bool bad = std::ranges::any_of(bare ? said : name_words(unit), is_mishap);
    return bad || amount.dimension == Dimension::kEnergy ? Better::kLower : Better::kHigher;
  }
  const std::optional<Better> by_unit =
      amount.dimension == Dimension::kCount ? better_by_words(name_words(unit)) : Better::kLower;
  // "throughput" in MB is a rate whose unit was cut short; in cycles or allocs/op it names the
  // test.
  if (by_unit && (amount.dimension != Dimension::kBytes || per)) return by_unit;
  const std::optional<Better> by_name = better_by_words(said);
  return by_name ? by_name : by_unit;
}

}  // namespace perfrig::harness
