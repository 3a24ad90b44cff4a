#include "server/app/config_file.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <set>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

namespace wayfix {
namespace {

// `line` counts from 0, as yaml-cpp does.
[[noreturn]] void Refuse(std::size_t line, const std::string& why) {
  throw CLI::ConfigError(fmt::format("the configuration file, line {}: {}", line + 1, why));
}

// Each line without its comment.
std::vector<std::string> SplitLines(const std::string& text) {
  std::vector<std::string> lines = absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n');
  for (std::string& line : lines) {
    line.resize(std::min((' ' + line).find(" #"), line.size()));
    absl::StripTrailingAsciiWhitespace(&line);
  }
  return lines;
}

// Web pages and word processors leave these, and YAML would take them for part of a name or a path.
// Within plain quotation marks they are meant.
void RefuseLookAlikes(const std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string bare = lines[i].substr(0, lines[i].find_first_of("\"'"));
    const auto has = [&](const char* text) { return absl::StrContains(bare, text); };
    if (has("\u00a0") || has("\u202f")) Refuse(i, "it has a no-break space; type a plain space");
    if (has("\u200b")) Refuse(i, "it has an invisible zero-width space; type the line again");
    if (has(" “") || has(" ‘") || has(" „"))
      Refuse(i, "it has curly quotation marks; type straight ones");
  }
}

// Refuses the first line that is not "key: value" at the margin, if there is one.
void RefuseMisshapenLine(const std::vector<std::string>& lines) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string& line = lines[i];
    if (line.empty() || line == "---") continue;
    if (absl::ascii_isspace(line.front()))
      Refuse(i, "it is indented; each setting starts at the margin");
    const std::size_t mark = line.find_first_of(":=");
    if (mark == std::string::npos) Refuse(i, "it has no colon; write `key: value`");
    if (line[mark] == '=') Refuse(i, "it has '=' for a colon; write `key: value`");
    if (mark + 1 < line.size() && !absl::ascii_isspace(line[mark + 1]))
      Refuse(i, "the colon needs a space after it");
    const absl::string_view value =
        absl::StripLeadingAsciiWhitespace(absl::string_view(line).substr(mark + 1));
    if (value.find_first_of("\"'") == 0 && std::ranges::count(value, value.front()) == 1) {
      Refuse(i, "it opens a quotation that never ends");
    }
    if (value.find_first_of("[{*&!%@") == 0)
      Refuse(i, fmt::format("a value that starts with '{}' needs quotation marks", value.front()));
  }
}

YAML::Node Load(const std::string& text) {
  const std::vector<std::string> lines = SplitLines(text);
  RefuseLookAlikes(lines);
  try {
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    for (std::size_t i = 1; i < documents.size(); ++i) {
      if (documents[i].IsNull()) continue;
      RefuseMisshapenLine(lines);
      Refuse(documents[i].Mark().line, "it follows a `---`, which ends the settings");
    }
    if (documents.empty() || documents.front().IsNull()) return {};
    if (documents.front().IsMap()) return documents.front();
    RefuseMisshapenLine(lines);
    Refuse(documents.front().Mark().line, "expected `key: value`");
  } catch (const YAML::Exception& error) {
    RefuseMisshapenLine(lines);
    Refuse(error.mark.line, "it is not YAML: " + error.msg);
  }
}

// Levenshtein's distance.
std::size_t CountEdits(const std::string& from, const std::string& to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != to[j - 1])}));
    }
  }
  return row.back();
}

std::string SuggestKey(const CLI::App& app, const std::string& name) {
  for (const std::size_t edits : {0, 1, 2}) {
    for (const CLI::Option* option : app.get_options()) {
      const std::string& known = option->get_lnames().front();
      if (CountEdits(absl::AsciiStrToLower(name), known) > edits) continue;
      return fmt::format("did you mean '{}'?", absl::StrReplaceAll(known, {{"-", "_"}}));
    }
  }
  return "see --help";
}

class YamlConfig : public CLI::Config {
 public:
  explicit YamlConfig(std::function<void(CLI::App&)> add_options)
      : add_options_(std::move(add_options)) {}

  std::string to_config(const CLI::App*, bool, bool, std::string) const override { return ""; }

  std::vector<CLI::ConfigItem> from_config(std::istream& file) const override {
    std::vector<CLI::ConfigItem> found;
    std::set<std::string> names;
    for (const auto& entry : Load({std::istreambuf_iterator<char>(file), {}})) {
      const std::string name = absl::StrReplaceAll(entry.first.Scalar(), {{"_", "-"}});
      const std::string fault =
          names.insert(name).second ? FindFault(name, entry.second) : " is set twice";
      if (!fault.empty())
        Refuse(entry.first.Mark().line, fmt::format("'{}'{}", entry.first.Scalar(), fault));
      found.push_back({.name = name, .inputs = {entry.second.Scalar()}});
    }
    return found;
  }

 private:
  // What follows the key's name in the refusal. Empty if the setting is sound.
  std::string FindFault(const std::string& name, const YAML::Node& value) const {
    CLI::App trial;
    trial.set_help_flag();
    add_options_(trial);
    CLI::Option* option = trial.get_option_no_throw("--" + name);
    if (option == nullptr) return " is not a setting; " + SuggestKey(trial, name);
    if (value.IsNull()) return " has no value";
    if (!value.IsScalar())
      return " needs one value; put an address such as [::]:50051 in quotation marks";
    try {
      option->add_result(value.Scalar());
      option->run_callback();
      return "";
    } catch (const CLI::ValidationError& error) {
      return std::string(absl::StripPrefix(error.what(), option->get_name()));
    } catch (const CLI::ParseError&) {
      return fmt::format(": '{}' must be true or false", value.Scalar());
    }
  }

  std::function<void(CLI::App&)> add_options_;
};

}  // namespace

std::shared_ptr<CLI::Config> MakeYamlConfig(std::function<void(CLI::App&)> add_options) {
  return std::make_shared<YamlConfig>(std::move(add_options));
}

}  // namespace wayfix
