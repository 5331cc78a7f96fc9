#include "harness/check/perf/generated/printed.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "harness/system/unicode.h"
#include "perfrig/support/text.h"

namespace perfrig::harness::generated {
namespace {

using Fields = std::deque<std::string>;

std::optional<PrintedNumber> number_from(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  const std::optional<double> value = parse_number<double>(text);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  const std::size_t point = text.find('.');
  const double decimals = point == text.npos ? 0 : static_cast<double>(text.size() - point - 1);
  return PrintedNumber{*value, std::pow(10.0, -decimals) / 2, std::string(text)};
}

bool is_time(std::string_view field) {
  return field.size() > 10 && field[field.size() - 10] == '.' && number_from(field);
}

std::string take(Fields& fields) {
  if (fields.empty()) return "";
  std::string first = std::move(fields.front());
  fields.pop_front();
  return first;
}

Fields words_of(std::string_view text) {
  const std::vector<std::string_view> found = words(text);
  return {found.begin(), found.end()};
}

// Cuts "OPEN...)" from the end of a line, and gives the number in it.
std::optional<PrintedNumber> cut_bracket(std::string_view& line, std::string_view open) {
  const std::size_t start = line.rfind(open);
  if (!line.ends_with(')') || start == line.npos) return std::nullopt;
  const std::size_t inside = start + open.size();
  auto number = number_from(trim(line.substr(inside, line.size() - 1 - inside)));
  if (number) line = trim(line.substr(0, start));
  return number;
}

class PageReader {
 public:
  PageReader(const Case& made, const Finished& finished, Findings& findings)
      : made_(made), features_(made.features), findings_(findings) {
    const std::string_view err = finished.err;
    if (features_.has(Feature::kPerThread)) tasks_ = words_of(err.substr(0, err.find('\n')));
  }

  Printed read(std::string_view out) {
    for (const std::string_view line : split(out, '\n')) {
      if (trim(line).empty()) continue;
      line_ = line;
      if (features_.is_json()) {
        read_json();
      } else if (features_.is_csv()) {
        read_csv();
      } else {
        read_text();
      }
    }
    // Whether every row may be hidden is for the judge of rows to say.
    if (features_.has_intervals() && !(features_.has(Feature::kHideZero) && times_.empty())) {
      findings_.hold(times_.size() == kRounds, Question::kOrder, "the number of intervals is wrong",
                     "",
                     [&] { return fmt::format("expected {}, got {}", kRounds, times_.size()); });
    }
    return std::move(printed_);
  }

 private:
  // The line is quoted with N for each number, since times and ids differ from run to run.
  bool expect(bool right, std::string_view symptom) {
    return findings_.hold(right, Question::kFormat, symptom, "", [&] {
      std::string shape;
      for (const std::string& word : words_of(line_)) {
        for (const char letter : word + " ") {
          const bool is_digit = letter >= '0' && letter <= '9';
          if (!is_digit || !shape.ends_with('N')) shape += is_digit ? 'N' : letter;
        }
      }
      return "a line of the form " + printable_line(trim(shape).substr(0, 200));
    });
  }

  void set_time(const std::optional<double>& time) {
    row_ = {};
    if (!time) return;
    if (times_.empty() || *time != times_.back()) {
      findings_.hold(times_.empty() || *time > times_.back(), Question::kOrder, "time goes back",
                     "", [] { return "an interval has an earlier time than the one before"; });
      times_.push_back(*time);
    }
    row_.page = times_.size() - 1;
  }

  void set_place(const std::string& label) {
    row_.place = label;
    const std::size_t dash = label.rfind('-');
    if (!features_.has(Feature::kPerThread) || dash == label.npos) return;
    const auto task = std::ranges::find(tasks_, label.substr(dash + 1));
    // A task may not have reached its exec.
    const bool is_named = label.starts_with("sleep-") || label.starts_with("sh-");
    row_.place = task != tasks_.end() && is_named
                     ? fmt::format("task {}", task - tasks_.begin() + 1)
                     : "another task";
  }

  // Takes what stands before the count.
  void take_prefix(Fields& fields) {
    const bool timed = features_.has_intervals() && !fields.empty() && is_time(fields.front());
    set_time(timed ? parse_number<double>(take(fields)) : std::nullopt);
    is_marked_ = !fields.empty() && fields.front() == "summary";
    if (is_marked_) fields.pop_front();
    if (!features_.has(Feature::kGlobal)) set_place(take(fields));
    if (features_.has_sizes()) row_.size = number_from(take(fields));
  }

  bool set_count(const std::string& text) {
    if (text == "<not counted>") row_.state = PrintedRow::State::kNotCounted;
    if (text == "<not supported>") row_.state = PrintedRow::State::kNotSupported;
    const std::optional<PrintedNumber> count = number_from(text);
    row_.count = count.value_or(PrintedNumber{.text = text});
    return count || row_.state != PrintedRow::State::kCounted;
  }

  void add_figure(const std::string& title, const std::string& value,
                  const std::string& threshold = "") {
    if (title.empty()) return;
    printed_.figures.push_back({row_.page, row_.place, title, number_from(value), threshold});
  }

  // A line of --metric-only.
  void add_figures(const Fields& values) {
    expect(values.size() <= titles_.size(), "a line has more metrics than the header");
    // Where the numbers differ, nothing says which is which, and any value may be any metric's.
    for (std::size_t title = 0; title < titles_.size(); ++title) {
      for (std::size_t value = 0; value < values.size(); ++value) {
        if (value == title || values.size() != titles_.size())
          add_figure(titles_[title], values[value]);
      }
    }
  }

  Fields csv_fields() const {
    Fields fields(1);
    bool quoted = false;
    for (std::size_t at = 0; at < line_.size(); ++at) {
      if (line_[at] == '"') {
        quoted = !quoted;
      } else if (!quoted && line_.substr(at).starts_with(made_.separator)) {
        fields.emplace_back();
        at += made_.separator.size() - 1;
      } else {
        fields.back() += line_[at];
      }
    }
    for (std::string& field : fields) field = std::string(trim(field));
    return fields;
  }

  void read_csv() {
    if (line_.starts_with('#')) return;
    Fields fields = csv_fields();
    if (features_.is_metric_only()) return read_csv_metrics(std::move(fields));
    take_prefix(fields);
    if (fields.size() < 2) return void(expect(false, "a line cannot be read"));
    if (fields.front().empty()) return add_figure(fields.back(), fields[fields.size() - 2]);
    if (!expect(set_count(take(fields)), "a line cannot be read")) return;
    row_.unit = take(fields);
    row_.event = take(fields);
    // perf does not quote the commas between a PMU's terms.
    while (std::ranges::count(row_.event, '/') == 1 && !fields.empty()) {
      row_.event += made_.separator + take(fields);
    }
    if (!fields.empty() && fields.front().ends_with('%')) row_.noise = number_from(take(fields));
    row_.running = number_from(take(fields));
    row_.percent = number_from(take(fields));
    expect(row_.running && row_.percent && fields.size() == 2, "a row has the wrong fields");
    const bool must_be_marked = features_.has(Feature::kSummary) && row_.page == kLastPage &&
                                !features_.has(Feature::kNoCsvSummary);
    expect(is_marked_ == must_be_marked, "the word summary is misplaced");
    if (fields.size() == 2) add_figure(fields[1], fields[0]);
    printed_.rows.push_back(row_);
  }

  void read_csv_metrics(Fields fields) {
    if (fields.back().empty()) fields.pop_back();
    if (std::ranges::any_of(fields, is_metric_title)) {
      titles_ = fields;
      std::erase_if(titles_, std::not_fn(is_metric_title));
      const std::size_t before = std::size_t{features_.has_intervals()} +
                                 std::size_t{!features_.has(Feature::kGlobal)} +
                                 std::size_t{features_.has_sizes()};
      if (!has_header_ || fields.front() == "time") {
        expect(fields.size() - titles_.size() == before,
               "the header lacks a column, or has one more");
      }
      has_header_ = true;
      return;
    }
    take_prefix(fields);
    add_figures(fields);
  }

  static bool is_metric_title(const std::string& word) {
    return contains(word, "_") || word.ends_with("retiring");
  }

  bool is_text_frame() {
    const std::string_view line = trim(line_);
    if (line.starts_with("Performance counter stats for")) {
      const bool says_runs = contains(line, fmt::format("({} runs)", kRounds));
      const char* target = features_.has(Feature::kProcesses) ? "process id"
                           : features_.has(Feature::kThreads) ? "thread id"
                           : features_.counts_tasks()         ? "'true'"
                           : features_.has_any({Feature::kCpuList, Feature::kOneCpu})
                               ? "CPU(s)"
                               : "system wide";
      expect(contains(line, target) && says_runs == features_.has(Feature::kRepeat),
             "the title is wrong");
      return true;
    }
    return contains(line, " seconds ") || contains(line, "watchdog") || line == "perf stat ..." ||
           line.starts_with("The events in group usually");
  }

  void read_text() {
    if (is_text_frame()) return;
    if (features_.is_metric_only()) return read_text_metrics();
    if (line_.starts_with('#')) return;
    std::string_view line = trim(line_);
    const std::optional<PrintedNumber> percent = cut_bracket(line, "(");
    const std::optional<PrintedNumber> noise = cut_bracket(line, "( +-");
    const std::size_t hash = std::min(line.find('#'), line.size());
    Fields fields = words_of(line.substr(0, hash));
    take_prefix(fields);
    Fields remark = words_of(line.substr(std::min(hash + 1, line.size())));
    const std::string value = take(remark);
    add_figure(join({remark.begin(), remark.end()}, " "), value);
    // A further metric, perhaps under the name of its group.
    if (fields.empty() || (hash < line.size() && fields.front().starts_with("Topdown"))) return;
    std::string count = take(fields);
    if (count == "<not") count += " " + take(fields);
    if (!expect(set_count(count) && !fields.empty(), "a line cannot be read")) return;
    if (fields.size() > 1 && !fields[1].starts_with('[')) row_.unit = take(fields);
    row_.event = join({fields.begin(), fields.end()}, " ");
    row_.noise = noise;
    row_.percent = percent;
    printed_.rows.push_back(row_);
  }

  void read_text_metrics() {
    Fields fields = words_of(line_);
    if (std::ranges::any_of(fields, is_metric_title)) {
      titles_ = fields;
      std::erase_if(titles_, std::not_fn(is_metric_title));
      return;
    }
    take_prefix(fields);
    add_figures(fields);
  }

  const char* place_key() const {
    using enum Feature;
    const std::map<Feature, const char*> keys{
        {kGlobal, ""},    {kPerCpu, "cpu"},       {kPerCore, "core"}, {kPerCluster, "cluster"},
        {kPerDie, "die"}, {kPerSocket, "socket"}, {kPerNode, "node"}, {kPerThread, "thread"}};
    const auto found = keys.find(features_[Dimension::kAggregation]);
    return found == keys.end() ? "cache" : found->second;
  }

  void read_json() {
    using Json = nlohmann::json;
    Fields keys;
    // Each key with a text, even one that comes twice.
    std::vector<std::pair<std::string, std::string>> strings;
    const auto note = [&](int, Json::parse_event_t event, const Json& parsed) {
      if (event == Json::parse_event_t::key) keys.push_back(parsed.get<std::string>());
      if (event == Json::parse_event_t::value && parsed.is_string() && !keys.empty()) {
        strings.emplace_back(keys.back(), parsed.get<std::string>());
      }
      return true;
    };
    Json object = Json::parse(line_, note, false);
    if (!expect(object.is_object(), "a line is not JSON") || object.contains("note")) return;
    expect(keys.size() == object.size(), "a line of JSON has a key twice");
    // Releases differ in whether a number is in quotes.
    const auto pull = [&](const char* key) {
      const Json value = object.value(key, Json(""));
      object.erase(key);
      if (value.is_number_float()) return fmt::format("{:.9f}", value.get<double>());
      return value.is_string() ? value.get<std::string>() : value.dump();
    };
    const auto pull_hundredths = [&](const char* key) {
      std::optional<PrintedNumber> number = number_from(pull(key));
      return number ? number_from(fmt::format("{:.2f}", number->value)) : std::nullopt;
    };
    set_time(parse_number<double>(pull("interval")));
    const bool is_percore = features_.has(Feature::kPercore) && object.contains("core");
    const std::string place = pull(is_percore ? "core" : place_key());
    set_place(features_.has(Feature::kPerCpu) && !is_percore ? "CPU" + place : place);
    row_.size = number_from(pull(
        made_.build.is_newest() || object.contains("counters") ? "counters" : "aggregate-number"));
    if (features_.is_metric_only()) {
      for (const auto& [key, value] : strings) add_figure(key, value);
      return;
    }
    const std::string title = pull("metric-unit");
    const std::string threshold = pull("metric-threshold");
    add_figure(title, pull("metric-value"), threshold);
    if (!object.contains("counter-value")) return;
    const bool has_unit = object.contains("unit");
    if (!expect(set_count(pull("counter-value")), "a line cannot be read")) return;
    row_.unit = pull("unit");
    row_.event = pull("event");
    row_.noise = pull_hundredths("variance");
    row_.running = number_from(pull("event-runtime"));
    row_.percent = pull_hundredths("pcnt-running");
    expect(has_unit && row_.running && row_.percent, "a row has the wrong fields");
    printed_.rows.push_back(row_);
  }

  const Case& made_;
  const Features& features_;
  Findings& findings_;
  Fields tasks_;
  Fields titles_;
  bool has_header_ = false;
  std::vector<double> times_;
  Printed printed_;
  // Of the line that is being read.
  std::string_view line_;
  PrintedRow row_;
  bool is_marked_ = false;
};

}  // namespace

// perf holds counts in doubles.
bool PrintedNumber::is(long double right, long double slack) const {
  return std::abs(value - right) <= rounding * 1.001 + slack + std::abs(right) * 1e-12;
}

Printed read_printed(const Case& made, const Finished& finished, Findings& findings) {
  return PageReader(made, finished, findings).read(finished.out);
}

}  // namespace perfrig::harness::generated
