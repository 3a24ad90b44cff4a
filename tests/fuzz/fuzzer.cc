#include "tests/fuzz/fuzzer.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <limits>

#include <fmt/core.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/unknown_field_set.h>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

namespace wayfix::fuzz {
namespace {

using google::protobuf::UnknownField;

template <typename Number>
Number EdgeValue(Random& random) {
  using Limits = std::numeric_limits<Number>;
  const std::array<Number, 8> edges = {0,
                                       1,
                                       1 << 30,
                                       Limits::max(),
                                       Limits::max() / 4,
                                       Limits::denorm_min(),
                                       Limits::infinity(),
                                       Limits::quiet_NaN()};
  const Number edge = edges[random() % edges.size()];
  return random() % 2 == 0 ? edge : -edge;
}

// Edges are mostly refused. Scaling finds the odd values that are accepted.
double MutateNumber(double number, Random& random) {
  if (random() % 3 == 0) return EdgeValue<double>(random);
  const double octaves = random() % 2 == 0 ? 4 : 30;
  const double factor = std::exp2(std::uniform_real_distribution(-octaves, octaves)(random));
  return (number == 0 ? 1 : number) * (random() % 8 == 0 ? -factor : factor);
}

void MutateField(UnknownField& field, Random& random) {
  switch (field.type()) {
    case UnknownField::TYPE_LENGTH_DELIMITED:
      field.set_length_delimited(MutateMessage(field.length_delimited(), random));
      break;
    case UnknownField::TYPE_FIXED64:
      field.set_fixed64(std::bit_cast<std::uint64_t>(
          MutateNumber(std::bit_cast<double>(field.fixed64()), random)));
      break;
    case UnknownField::TYPE_FIXED32:
      field.set_fixed32(std::bit_cast<std::uint32_t>(EdgeValue<float>(random)));
      break;
    case UnknownField::TYPE_VARINT:
      field.set_varint(random() % 2 == 0 ? EdgeValue<std::int64_t>(random) : random() % 64);
      break;
    case UnknownField::TYPE_GROUP:
      break;
  }
}

}  // namespace

std::string MutateBytes(std::string bytes) {
  constexpr std::size_t kRoomToGrow = 64;
  const std::size_t size = bytes.size();
  bytes.resize(size + kRoomToGrow);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
  return bytes;
}

std::string MutateMessage(const std::string& bytes, Random& random) {
  google::protobuf::UnknownFieldSet fields;
  if (random() % 5 == 0 || !fields.ParseFromString(bytes) || fields.empty()) {
    return MutateBytes(bytes);
  }
  const int index = random() % fields.field_count();
  if (random() % 10 == 0) {
    fields.DeleteSubrange(index, 1);
  } else {
    MutateField(*fields.mutable_field(index), random);
  }
  std::string mutated;
  fields.SerializeToString(&mutated);
  return mutated;
}

void Require(bool promise, std::source_location where) {
  if (promise) return;
  fmt::print(stderr, "{}:{}: the promise is broken\n", where.file_name(), where.line());
  std::abort();
}

}  // namespace wayfix::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const google::protobuf::LogSilencer kQuietAboutBadText;
  wayfix::fuzz::Try({data, size});
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  wayfix::fuzz::Random random(seed);
  return wayfix::fuzz::Mutate({data, size}, random).copy(data, max_size);
}
