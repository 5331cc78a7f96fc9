// What leads on from an alert: links to its commits and plots, and the commands to run next.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "harness/report/document.h"
#include "harness/results/change.h"
#include "harness/results/history_check.h"

namespace perfrig::harness {

bool is_web_address(std::string_view text);

// The page of the change's commits; empty without a repository or a range.
std::string commits_address(const HistoryCheck& check, const Change& change);

// For a shell. The second is empty if the change has no range of commits.
std::string accept_command(const HistoryCheck& check, const Change& change);
std::string bisect_command(const HistoryCheck& check, const Change& change);

struct Link {
  std::string text;
  std::string address;
};

// A line of links, for the page.
Figure links_figure(const std::vector<Link>& links);

// The markup of a place that "#" and `id` leads to.
std::string link_target(const std::string& id);

}  // namespace perfrig::harness
