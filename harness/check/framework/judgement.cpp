#include "harness/check/framework/judgement.h"

#include <algorithm>
#include <cmath>

#include "harness/system/interrupt.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {

std::string stable_words(std::string_view text) {
  std::string rest(text);
  // To the last mark, since the output may hold some of its own.
  if (const std::size_t quote = rest.find('`'); quote != std::string::npos) {
    rest.replace(quote, rest.rfind('`') - quote + 1, "...");
  }
  const auto digit_at = [&](std::size_t at) { return rest[at] >= '0' && rest[at] <= '9'; };
  const auto letter_at = [&](std::size_t at) {
    return (rest[at] | ' ') >= 'a' && (rest[at] | ' ') <= 'z';
  };
  std::string stable;
  for (std::size_t at = 0, end = 1; at < rest.size(); at = end++) {
    const bool number = digit_at(at);
    if (number || letter_at(at)) end = at;
    while ((number || letter_at(at)) && (digit_at(end) || letter_at(end))) {
      // A fraction or a list of CPUs is one number.
      const char next = rest[++end];
      if (number && (next == '.' || next == ',' || next == '-') && digit_at(end + 1)) ++end;
    }
    const std::string word = rest.substr(at, end - at);
    stable += !number ? word : parse_number<double>(word) == 0 ? "0" : "N";
  }
  return stable;
}

std::string how_wrong(double seen, double right) {
  if (seen == 0) return "0";
  if (!(seen > 0) || seen > 1e6 * std::max(1.0, std::abs(right))) return "absurd";
  return seen < right ? "too low" : "too high";
}

std::string first_few(const std::vector<std::string>& names, std::ptrdiff_t most) {
  const std::ptrdiff_t more = std::ssize(names) - most;
  if (more <= 0) return join(names, ", ");
  return fmt::format("{} and {} more", join({names.begin(), names.end() - more}, ", "), more);
}

void expect(bool right, const std::string& expected, const std::string& seen,
            const std::string& symptom) {
  if (right) return;
  Judgement failure(Result::kFail, "expected " + expected + ", got " + seen);
  failure.symptoms = {{symptom.empty()
                           ? "expected " + stable_words(expected) + ", got " + stable_words(seen)
                           : symptom}};
  throw CheckEnded(std::move(failure));
}

Judgement judgement_of(const std::function<Judgement()>& body) {
  throw_if_interrupted();
  try {
    return body();
  } catch (const CheckEnded& ended) {
    return ended.judgement;
  } catch (const Unavailable& lack) {
    return {Result::kSkip, lack.what()};
  }
}

Judgement with_effect(Result result, const std::string& fault, std::string_view effect) {
  return {result, fault + ".\nEffect: " + std::string(effect) + "."};
}

Judgement worst_of(const std::vector<Judgement>& parts) {
  std::vector<std::string> details(parts.size());
  std::ranges::transform(parts, details.begin(), &Judgement::detail);
  for (const Result result : {Result::kFail, Result::kWarn, Result::kSkip, Result::kPass}) {
    const auto worst = std::ranges::find(parts, result, &Judgement::result);
    if (worst != parts.end()) return {result, join(details, "; "), worst->cause};
  }
  return {Result::kSkip};
}

Judgement with_retries(const std::function<Judgement(int)>& attempt, const RetryLimits& limits) {
  const auto judge = [&](int stretch) {
    throw_if_interrupted();
    try {
      return attempt(stretch);
    } catch (const CheckEnded& ended) {
      if (ended.judgement.cause) throw;
      return ended.judgement;
    }
  };
  Judgement kept = judge(1);
  for (int tried = 1, stretch = 3; tried < limits.attempts; ++tried, stretch *= 3) {
    const bool all_failed = kept.result == Result::kFail;
    const bool too_late = std::chrono::steady_clock::now() > limits.deadline;
    if (kept.result == Result::kPass || (too_late && (!all_failed || tried > 1))) break;
    Judgement next = judge(stretch);
    if (all_failed || next.result != Result::kFail) kept = std::move(next);
  }
  return kept;
}

}  // namespace perfrig::harness
