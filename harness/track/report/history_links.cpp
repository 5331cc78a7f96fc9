#include "harness/track/report/history_links.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <pugixml.hpp>
#include <sstream>

#include "harness/system/process.h"
#include "harness/system/unicode.h"
#include "harness/track/report/history_text.h"
#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

std::string percent_encoded(const std::string& text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '.' || c == '-' || c == '_';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

// The good and the bad end; both empty if there is no range.
std::pair<std::string, std::string> range_to_search(const Change& change) {
  if (!change.widest_commit.empty()) return {change.widest_before, change.widest_commit};
  if (change.commit_before.empty() || change.commit.empty() ||
      change.commit_before == change.commit) {
    return {};
  }
  return {change.commit_before, change.commit};
}

std::string links_markup(const pugi::xml_document& document) {
  std::ostringstream text;
  document.print(text, "", pugi::format_raw | pugi::format_no_empty_element_tags);
  return text.str();
}

}  // namespace

bool is_web_address(std::string_view text) {
  return (text.starts_with("https://") || text.starts_with("http://")) &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c < 0x7f; });
}

std::string commits_address(const HistoryCheck& check, const Change& change) {
  const auto [good, bad] = range_to_search(change);
  if (good.empty() || !is_web_address(check.repo_url)) return "";
  std::string address = check.repo_url;
  if (!contains(address, "{bad}")) {
    for (const std::string_view tail : {"/", ".git"}) {
      if (address.ends_with(tail)) address.erase(address.size() - tail.size());
    }
    address += "/compare/{good}...{bad}";
  }
  const auto fill = [&](std::string_view place, const std::string& commit) {
    const std::size_t at = address.find(place);
    if (at != std::string::npos)
      address.replace(at, place.size(), percent_encoded(short_commit(commit)));
  };
  fill("{good}", good);
  fill("{bad}", bad);
  return address;
}

std::string accept_command(const HistoryCheck& check, const Change& change) {
  std::vector<std::string> words = {"perfrig", "track", "accept", change.alert};
  if (!check.db.empty()) words.insert(words.end(), {"--db", check.db});
  append(words, check.options);
  return shell_words(words) + " --reason TEXT";
}

std::string bisect_command(const HistoryCheck& check, const Change& change) {
  const auto [good, bad] = range_to_search(change);
  if (good.empty()) return "";
  std::vector<std::string> words = {"perfrig", "bisect"};
  // With other options, `bisect` might not find the alert.
  if (check.options.empty() && change.widest_commit.empty()) {
    words.insert(words.end(), {"--alert", change.alert});
    if (!check.db.empty()) words.insert(words.end(), {"--db", check.db});
  } else {
    words.insert(words.end(), {"--good", short_commit(good), "--bad", short_commit(bad)});
  }
  return shell_words(words) + " --build COMMAND -- " +
         (change.unit == "failures"
              ? "check --before {good}/PERF --after {this}/PERF"
              : "compare --before {good}/BENCHMARK --after {this}/BENCHMARK --reported");
}

Figure links_figure(const std::vector<Link>& links) {
  pugi::xml_document document;
  pugi::xml_node line = document.append_child("p");
  for (const Link& link : links) {
    if (&link != links.data()) line.append_child(pugi::node_pcdata).set_value(" · ");
    pugi::xml_node anchor = line.append_child("a");
    anchor.append_attribute("href") = link.address.c_str();
    anchor.text() = printable_line(link.text).c_str();
  }
  return {.markup = links_markup(document)};
}

std::string link_target(const std::string& id) {
  pugi::xml_document document;
  document.append_child("span").append_attribute("id") = id.c_str();
  return links_markup(document);
}

}  // namespace perfrig::harness
