#include "client/recording/yaml_file.h"

#include <absl/strings/match.h>

#include "client/recording/text_file.h"

namespace wayfix::client {

absl::StatusOr<YAML::Node> ReadYamlFile(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  try {
    return YAML::Load(text);
  } catch (const YAML::Exception& error) {
    const bool odd_spaces = absl::StrContains(text, '\t') || absl::StrContains(text, "\u00a0");
    return InvalidArgument(
        "{}: line {}: not YAML: {}{}", path.string(), error.mark.line + 1, error.msg,
        odd_spaces ? "; replace its tabs and no-break spaces with plain spaces" : "");
  }
}

}  // namespace wayfix::client
