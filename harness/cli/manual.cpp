#include "harness/cli/manual.h"

#include <fmt/format.h>

#include <memory>

#include "perfrig/support/lists.h"
#include "perfrig/support/text.h"

namespace perfrig::harness {
namespace {

struct ListedCommand {
  // Such as "perfrig machine show".
  std::string path;
  const CLI::App* app;
};

// An empty group hides an option or a command from --help.
template <typename Item>
bool is_shown_in_help(const Item* item) {
  return !item->get_group().empty();
}

std::vector<ListedCommand> commands_under(const CLI::App& app, const std::string& path) {
  std::vector<ListedCommand> commands = {{path, &app}};
  for (const CLI::App* child : app.get_subcommands(is_shown_in_help<CLI::App>)) {
    const auto more = commands_under(*child, path + " " + child->get_name());
    append(commands, more);
  }
  return commands;
}

std::vector<std::string> dashed_names(const CLI::Option& option) {
  std::vector<std::string> names;
  for (const std::string& letter : option.get_snames()) names.push_back("-" + letter);
  for (const std::string& word : option.get_lnames()) names.push_back("--" + word);
  return names;
}

std::string roff_text(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool starts_line = escaped.empty() || escaped.back() == '\n';
    if (c == '.' && starts_line) escaped += "\\&";
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  }
  return escaped;
}

std::string option_names(const CLI::Option& option) {
  return option.nonpositional() ? join(dashed_names(option), ", ") : option.get_name(true);
}

// Such as "PATH" or "{a,b}"; empty for a flag.
std::string option_value(const CLI::Option& option) {
  if (option.get_items_expected_max() == 0) return "";
  // What follows a colon is a validator's description of itself.
  const std::string type = option.get_type_name();
  if (type.ends_with('}')) return type.substr(type.find('{'));
  return option.nonpositional() || type != "TEXT" ? type.substr(0, type.find(':')) : "";
}

std::string option_help(const CLI::Option& option) {
  const std::string usual = option.get_default_str();
  return option.get_description() + (usual.empty() ? "" : " (default: " + usual + ")");
}

class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool /*positional*/) const override {
    return option_names(*option);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return " " + option_value(*option);
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    return option_help(*option);
  }
};

std::string roff_option(const CLI::Option& option) {
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff_text(option_names(option)),
                     roff_text(option_value(option)), roff_text(option_help(option)));
}

std::string roff_command(const CLI::App& command) {
  std::string text = roff_text(command.get_description()) + "\n";
  for (const CLI::Option* option : command.get_options(is_shown_in_help<CLI::Option>)) {
    if (option != command.get_help_ptr()) text += roff_option(*option);
  }
  return text + ".PP\n.nf\n" + roff_text(trim(command.get_footer())) + "\n.fi\n";
}

// The words that an option's help offers: "{a,b}" from CLI::IsMember, or a type name like "a,b".
std::string listed_values(const CLI::Option& option) {
  std::string values = option.get_type_name();
  const std::size_t open = values.find('{');
  if (open != std::string::npos) {
    values = values.substr(open + 1, values.find('}') - open - 1);
  } else if (!contains(values, ',') || values[0] < 'a') {
    return "";
  }
  std::replace(values.begin(), values.end(), ',', ' ');
  return values;
}

}  // namespace

void use_plain_help(CLI::App& app) { app.formatter(std::make_shared<PlainHelp>()); }

std::string manual_page(const CLI::App& app) {
  std::string page = R"(.TH PERFRIG 1 "" "perfrig )" PERFRIG_VERSION R"(" "User Commands"
.SH NAME
perfrig \- test and measure Linux perf tooling
.SH SYNOPSIS
\fBperfrig\fR \fICOMMAND\fR [\fIOPTIONS\fR]
.SH DESCRIPTION
)" + roff_command(app) +
                     ".SH COMMANDS\n";
  for (const auto& [path, command] : commands_under(app, app.get_name())) {
    if (command != &app) page += ".SS " + roff_text(path) + "\n" + roff_command(*command);
  }
  return page + ".SH SEE ALSO\n\\fBperf\\-stat\\fR(1), \\fBperf_event_open\\fR(2)\n";
}

std::string bash_completion(const CLI::App& app) {
  std::string tables;
  for (const auto& [path, command] : commands_under(app, app.get_name())) {
    std::vector<std::string> options;
    for (const CLI::Option* option : command->get_options(is_shown_in_help<CLI::Option>)) {
      for (const std::string& name : dashed_names(*option)) {
        options.push_back(name);
        if (option->get_items_expected_max() == 0) continue;
        tables += fmt::format("  values['{} {}']='{}'\n", path, name, listed_values(*option));
      }
    }
    std::vector<std::string> children;
    for (const CLI::App* child : command->get_subcommands(is_shown_in_help<CLI::App>)) {
      children.push_back(child->get_name());
    }
    tables += fmt::format("  options['{0}']='{1}'\n  commands['{0}']='{2}'\n", path,
                          join(options, " "), join(children, " "));
  }
  return "# shellcheck shell=bash\n_perfrig() {\n  local -A commands options values\n" + tables +
         R"(  local word choices listed='' path=perfrig
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -z ${options["$path $word"]+set} ]] || path+=" $word"
  done
  if [[ -n ${values["$path $previous"]+set} ]]; then
    choices=${values["$path $previous"]}
    [[ $current != *,* ]] || listed=${current%,*}, current=${current##*,}
  elif [[ $current == -* ]]; then
    choices=${options[$path]}
  else
    choices=${commands[$path]}
  fi
  mapfile -t COMPREPLY < <(compgen -P "$listed" -W "$choices" -- "$current")
}
complete -o default -F _perfrig perfrig
)";
}

}  // namespace perfrig::harness
