#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <yaml-cpp/yaml.h>

#include "client/recording/notes.h"
#include "common/geometry.h"

namespace wayfix::client {

// The keys and values of a calibration file, or of one camera in it. Errors name the file. Keys
// match in any letter case, with or without underscores. It remembers which keys were asked for.
class CalibrationFields {
 public:
  // YAML, JSON, or OpenCV's XML.
  static absl::StatusOr<CalibrationFields> Read(const std::filesystem::path& path);

  // The first of `names` that is a key, as the file spells it; otherwise the first name.
  std::string Spelling(std::initializer_list<const char*> names) const;
  bool Has(const std::string& key) const;
  CalibrationFields Child(const std::string& key) const;
  // In lower case. Empty if there is no such key.
  std::string Word(const std::string& key) const;
  // A number, a list, a list of rows or a matrix with `data`. A `count` of 0 accepts any.
  absl::StatusOr<std::vector<double>> Numbers(const std::string& key, std::size_t count = 0) const;
  absl::StatusOr<Rigid3> Transform(const std::string& key) const;

  // Refuses a key that was never asked for and may hold distortion. Notes others that hold numbers.
  absl::Status CheckUnreadKeys(Notes& notes) const;

  absl::Status Locate(const absl::Status& status) const;

 private:
  CalibrationFields(const YAML::Node& node, std::string where);

  // Null if there is no such key.
  YAML::Node Find(const std::string& key) const;

  YAML::Node node_;
  std::string where_;
  std::shared_ptr<std::set<std::string>> asked_for_;  // Shared among copies.
};

}  // namespace wayfix::client
