#include "client/recording/calibration_fields.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "client/recording/text_file.h"
#include "client/recording/trajectory.h"
#include "client/recording/yaml_file.h"

namespace wayfix::client {
namespace {

// Deeper than any calibration nests. YAML's aliases could otherwise lead round for ever.
constexpr int kMaxDepth = 3;

std::string Plain(const std::string& key) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(key), {{"_", ""}, {"-", ""}, {" ", ""}});
}

YAML::Node ToYaml(const cv::FileNode& node) {
  if (node.isString()) return YAML::Node(node.string());
  if (!node.isMap() && !node.isSeq()) return YAML::Node(node.real());
  YAML::Node collection;
  for (const cv::FileNode& item : node) {
    if (node.isMap()) {
      collection[item.name()] = ToYaml(item);
    } else {
      collection.push_back(ToYaml(item));
    }
  }
  return collection;
}

absl::StatusOr<YAML::Node> ParseOpenCvXml(std::string_view text) try {
  return ToYaml(
      cv::FileStorage(std::string(text), cv::FileStorage::READ | cv::FileStorage::MEMORY).root());
} catch (const cv::Exception&) {
  return InvalidArgument("not XML as OpenCV's FileStorage writes it");
}

// Anything that is not a number becomes NaN.
void Flatten(const YAML::Node& node, int depth, std::vector<double>& numbers) {
  if (depth > 0 && node.IsMap() && node["data"]) return Flatten(node["data"], depth - 1, numbers);
  if (depth == 0 || node.size() == 0) {
    if (!node.IsSequence()) numbers.push_back(node.as<double>(NAN));
    return;
  }
  for (const auto& item : node)
    Flatten(node.IsMap() ? item.second : YAML::Node(item), depth - 1, numbers);
}

bool HoldsData(const YAML::Node& node) {
  std::vector<double> numbers;
  Flatten(node, kMaxDepth, numbers);
  return std::ranges::any_of(numbers, [](double number) { return std::abs(number) > 0; });
}

bool Mentions(const std::string& key, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return absl::StrContains(key, word); });
}

// What calibration programs say of their own run, and of the camera's place among other sensors.
bool IsOfNoUse(const std::string& plain) {
  return Mentions(plain,
                  {"err", "rms", "std", "board", "square", "flags", "frames", "binning", "header",
                   "aspectratio", "ratehz", "overlaps", "timeshift", "imu", "name"}) ||
         plain == "tbs";
}

bool MayHoldDistortion(const std::string& plain, const YAML::Node& value, int depth) {
  if (!HoldsData(value)) return false;
  const std::string stem = plain.substr(0, plain.find_first_of("0123456789"));
  if (Mentions(absl::StrReplaceAll(plain, {{"distance", ""}}),
               {"dist", "coef", "radial", "tangent", "kappa", "fisheye"}) ||
      stem == "d" || stem == "kc" || stem == "xi" ||
      (value.IsScalar() && (stem == "k" || stem == "p") && stem != plain)) {
    return true;
  }
  if (value.IsMap() && !value["data"]) {
    return depth > 0 && std::any_of(value.begin(), value.end(), [&](const auto& entry) {
             return MayHoldDistortion(Plain(entry.first.Scalar()), entry.second, depth - 1);
           });
  }
  // Whatever its name, a list as long as one of OpenCV's lens models may be one.
  std::vector<double> numbers;
  Flatten(value, kMaxDepth, numbers);
  const std::size_t count = numbers.size();
  return (count == 4 || count == 5 || count == 8 || count == 14) && std::abs(numbers[0]) < 10 &&
         !Mentions(plain, {"quat", "rot", "orient", "roi"});
}

}  // namespace

CalibrationFields::CalibrationFields(const YAML::Node& node, std::string where)
    : node_(node),
      where_(std::move(where)),
      asked_for_(std::make_shared<std::set<std::string>>()) {}

absl::StatusOr<CalibrationFields> CalibrationFields::Read(const std::filesystem::path& path) {
  const bool xml = absl::EqualsIgnoreCase(path.extension().string(), ".xml");
  ASSIGN_OR_RETURN(const YAML::Node root,
                   xml ? ParseFile(path, ParseOpenCvXml) : ReadYamlFile(path));
  return CalibrationFields(root, path.string());
}

YAML::Node CalibrationFields::Find(const std::string& key) const {
  if (!node_.IsMap()) return {};
  for (const auto& entry : node_) {
    if (Plain(entry.first.Scalar()) == Plain(key)) return entry.second;
  }
  return {};
}

std::string CalibrationFields::Spelling(std::initializer_list<const char*> names) const {
  for (const char* name : names) {
    if (!Has(name)) continue;
    for (const auto& entry : node_) {
      if (Plain(entry.first.Scalar()) == Plain(name)) return entry.first.Scalar();
    }
  }
  return *names.begin();
}

bool CalibrationFields::Has(const std::string& key) const { return !Find(key).IsNull(); }

CalibrationFields CalibrationFields::Child(const std::string& key) const {
  asked_for_->insert(Plain(key));
  return {Find(key), fmt::format("{}: {}", where_, key)};
}

std::string CalibrationFields::Word(const std::string& key) const {
  return absl::AsciiStrToLower(Child(key).node_.Scalar());
}

absl::StatusOr<std::vector<double>> CalibrationFields::Numbers(const std::string& key,
                                                               std::size_t count) const {
  if (!Has(key)) return Locate(InvalidArgument("{} is missing", key));
  const YAML::Node value = Child(key).node_;
  std::vector<double> numbers;
  Flatten(value, kMaxDepth, numbers);
  // The order of a mapping's values means nothing.
  if ((value.IsMap() && !value["data"]) ||
      !std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
    return Locate(InvalidArgument("{} holds something other than numbers in a list", key));
  }
  if (count != 0 && numbers.size() != count) {
    return Locate(InvalidArgument("{} has {} numbers; must have {}", key, numbers.size(), count));
  }
  return numbers;
}

absl::StatusOr<Rigid3> CalibrationFields::Transform(const std::string& key) const {
  ASSIGN_OR_RETURN(const std::vector<double> numbers, Numbers(key));
  absl::StatusOr<Rigid3> transform = PoseFromMatrix(numbers);
  RETURN_IF_ERROR(Child(key).Locate(transform.status()));
  return transform;
}

absl::Status CalibrationFields::CheckUnreadKeys(Notes& notes) const {
  if (!node_.IsMap()) return absl::OkStatus();
  std::set<std::string> seen;
  std::vector<std::string> unread;
  for (const auto& entry : node_) {
    const std::string key = entry.first.Scalar();
    const std::string plain = Plain(key);
    if (asked_for_->contains(plain)) {
      if (!seen.insert(plain).second) return Locate(InvalidArgument("{} is given twice", key));
      continue;
    }
    if (IsOfNoUse(plain) || !HoldsData(entry.second)) continue;
    // A further camera of a chain has a lens of its own.
    if (!CalibrationFields(entry.second, "").Has("intrinsics") &&
        MayHoldDistortion(plain, entry.second, kMaxDepth)) {
      return Locate(InvalidArgument(
          "{} is not a known key, and may hold distortion; give that as distortion_coefficients in "
          "OpenCV's order, or remove the key",
          key));
    }
    unread.push_back(key);
  }
  if (!unread.empty()) {
    notes.push_back(fmt::format("{}: keys that are no part of this camera's model are not used: {}",
                                where_, fmt::join(unread, ", ")));
  }
  return absl::OkStatus();
}

absl::Status CalibrationFields::Locate(const absl::Status& status) const {
  return WithContext(status, where_);
}

}  // namespace wayfix::client
