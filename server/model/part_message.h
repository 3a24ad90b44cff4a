// What the codecs of a model's parts share. Only they include it, since it brings in protobuf.
#pragma once

#include <algorithm>
#include <climits>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/digest.h"
#include "common/status.h"
#include "wayfix/storage/model.pb.h"

namespace wayfix {

namespace stored = storage::model;

// DataLoss unless `bytes` is a whole part with this kind of content.
inline absl::StatusOr<stored::Part> ParseMessage(std::string_view bytes,
                                                 stored::Part::ContentCase content) {
  stored::Part part;
  if (bytes.size() > INT_MAX ||
      !part.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      part.content_case() != content) {
    return DataLoss("the part is cut or damaged");
  }
  return part;
}

inline absl::Status CheckCount(std::string_view field, std::size_t count, std::size_t wanted) {
  if (count == wanted) return absl::OkStatus();
  return DataLoss("{} has {} numbers; must have {}", field, count, wanted);
}

// Fills an array of fixed size.
absl::Status CopyExactly(std::string_view field, const auto& from, auto& to) {
  RETURN_IF_ERROR(CheckCount(field, from.size(), std::size(to)));
  std::copy(from.begin(), from.end(), std::begin(to));
  return absl::OkStatus();
}

inline absl::StatusOr<Digest> ToDigest(std::string_view field, std::string_view bytes) {
  RETURN_IF_ERROR(CheckCount(field, bytes.size(), sizeof(Digest::words)));
  return Digest::FromBytes(bytes);
}

inline std::string ToBytes(std::span<const std::int8_t> numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size()};
}

inline std::vector<std::int8_t> ToNumbers(std::string_view bytes) {
  const auto* numbers = reinterpret_cast<const std::int8_t*>(bytes.data());
  return {numbers, numbers + bytes.size()};
}

}  // namespace wayfix
