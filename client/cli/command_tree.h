// Joins CLI11's subcommands to the functions that run them. CLI11 is slow to compile, so only the
// files that declare flags include this.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <absl/status/status.h>
#include <absl/strings/str_join.h>

#include "client/cli/context.h"

namespace wayfix::client {

using Action = std::function<absl::Status(const Context&)>;

// Options that live as long as `command`. If the user names that command, `chosen` becomes a call
// of `run` with them.
template <typename Options>
Options& Bind(CLI::App& command, Action& chosen,
              absl::Status (*run)(const Context&, const Options&)) {
  auto options = std::make_shared<Options>();
  command.callback([&chosen, run, options] {
    chosen = [run, options](const Context& context) { return run(context, *options); };
  });
  return *options;
}

inline CLI::App& AddCommand(CLI::App& parent, const std::string& name, const std::string& summary,
                            const std::string& examples = "") {
  return *parent.add_subcommand(name, summary)
              ->footer(examples.empty() ? "" : "Examples:" + examples);
}

inline void AddMapArgument(CLI::App& command, std::string& map) {
  command.add_option("MAP", map, "The map's name")->required();
}

// An option that takes one of a few words.
template <typename Value>
CLI::Option* AddChoice(CLI::App& command, const std::string& name, Value& value,
                       const std::vector<std::pair<std::string, Value>>& choices,
                       const std::string& summary) {
  std::vector<std::string> words;
  words.reserve(choices.size());
  for (const auto& choice : choices) words.push_back(choice.first);
  const auto choose = [&value, choices](const std::string& given) {
    for (const auto& [word, meaning] : choices) {
      if (word == given) value = meaning;
    }
  };
  return command.add_option_function<std::string>(name, choose, summary)
      ->check(CLI::IsMember(words).description(""))
      ->type_name(absl::StrJoin(words, "|"));
}

// train, localize, eval, load and inspect.
void AddRecordingCommands(CLI::App& app, Action& chosen);
// maps and landmarks.
void AddMapCommands(CLI::App& app, Action& chosen);

}  // namespace wayfix::client
