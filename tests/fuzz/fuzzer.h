// What joins a fuzzer to libFuzzer.
#pragma once

#include <cstddef>
#include <random>
#include <source_location>
#include <string>
#include <string_view>

namespace wayfix::fuzz {

using Random = std::minstd_rand;

// Each fuzzer defines these two.
void Try(std::string_view input);
std::string Mutate(const std::string& input, Random& random);

// libFuzzer's own mutations.
std::string MutateBytes(std::string bytes);

// Changes one field of a serialised protobuf message, at any depth, and keeps the lengths around
// it right. Needs no schema.
std::string MutateMessage(const std::string& bytes, Random& random);

// Stops the fuzzer, which keeps the input, unless a promise holds.
void Require(bool promise, std::source_location where = std::source_location::current());

}  // namespace wayfix::fuzz
