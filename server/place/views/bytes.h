// Plain values to and from the bytes of a model part. Parts are checked against their digests, so
// a reader only has to stay inside its input.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace wayfix::bytes {

static_assert(std::endian::native == std::endian::little);

template <typename T>
  requires std::is_trivially_copyable_v<T>
void Append(std::string& out, const T& value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
void Append(std::string& out, const std::vector<T>& values) {
  Append(out, std::uint64_t{values.size()});
  out.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

// Each consumes the front of `in`, and is false if that is too short.
template <typename T>
  requires std::is_trivially_copyable_v<T>
bool Take(std::string_view& in, T& value) {
  if (in.size() < sizeof value) return false;
  in.copy(reinterpret_cast<char*>(&value), sizeof value);
  in.remove_prefix(sizeof value);
  return true;
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
bool Take(std::string_view& in, std::vector<T>& values) {
  std::uint64_t count = 0;
  if (!Take(in, count) || count > in.size() / sizeof(T)) return false;
  values.resize(count);
  in.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T));
  in.remove_prefix(count * sizeof(T));
  return true;
}

}  // namespace wayfix::bytes
