#include "server/wire/message_scan.h"

#include <algorithm>
#include <string>

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include "common/status.h"
#include "wayfix/v1/frame.pb.h"

namespace wayfix {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using MessageType = google::protobuf::Descriptor;
using WireFormat = google::protobuf::internal::WireFormatLite;

// About what a small message, a string, an unknown field or an id in a set takes on the heap.
constexpr std::size_t kElementBytes = 64;

// Bytes in memory for each on the wire, at most. A varint may be a single byte.
std::size_t PackedGrowth(const FieldDescriptor& field) {
  const auto type = static_cast<WireFormat::FieldType>(field.type());
  if (WireFormat::WireTypeForFieldType(type) != WireFormat::WIRETYPE_VARINT) return 1;
  return field.cpp_type() == FieldDescriptor::CPPTYPE_UINT32 ? 4 : kElementBytes;
}

class ExpansionScan {
 public:
  ExpansionScan(google::protobuf::io::ZeroCopyInputStream& bytes, const Limits& limits)
      : input_(&bytes),
        max_particles_(limits.particles),
        // Room for a grid that fills a message, and for particles of five fields and a whole pose.
        max_bytes_(std::max(4 * static_cast<std::size_t>(limits.message_bytes),
                            16 * kElementBytes * limits.particles)) {}

  // No request's type contains itself, so the descriptors bound the depth.
  absl::Status Scan(const MessageType& type) {
    while (const std::uint32_t tag = input_.ReadTag()) {
      const FieldDescriptor* field = type.FindFieldByNumber(WireFormat::GetTagFieldNumber(tag));
      RETURN_IF_ERROR(ScanField(type, field, tag));
      if (bytes_ > max_bytes_) {
        return ResourceExhausted(
            "{} has too many elements: parsed, the request would take over {} bytes "
            "(max_message_bytes)",
            field != nullptr ? field->full_name() : type.full_name(), max_bytes_);
      }
    }
    return input_.ConsumedEntireMessage() ? absl::OkStatus() : Malformed(type);
  }

  std::size_t bytes() const { return bytes_; }

 private:
  static absl::Status Malformed(const MessageType& type) {
    return InvalidArgument("the request is not a valid {}", type.full_name());
  }

  absl::Status ScanField(const MessageType& type, const FieldDescriptor* field, std::uint32_t tag) {
    const WireFormat::WireType form = WireFormat::GetTagWireType(tag);
    // A group would hide its fields from the count, and the API has none.
    if (form == WireFormat::WIRETYPE_START_GROUP) return Malformed(type);
    if (form != WireFormat::WIRETYPE_LENGTH_DELIMITED) {
      // A field of the wrong form is kept as an unknown one.
      const bool in_place = field != nullptr && !field->is_repeated() &&
                            form == WireFormat::WireTypeForFieldType(
                                        static_cast<WireFormat::FieldType>(field->type()));
      if (!in_place) bytes_ += kElementBytes;
      return WireFormat::SkipField(&input_, tag) ? absl::OkStatus() : Malformed(type);
    }
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length)) return Malformed(type);
    bytes_ += kElementBytes;
    if (field == nullptr || field->message_type() == nullptr) {
      if (field != nullptr && field->is_packable()) bytes_ += length * PackedGrowth(*field);
      return input_.Skip(length) ? absl::OkStatus() : Malformed(type);
    }
    if ((&type == particles_type_ || &type == places_type_) && ++particles_ > max_particles_) {
      return ResourceExhausted("the pose belief has too many {}; the limit is {} (max_particles)",
                               field->name(), max_particles_);
    }
    const CodedInputStream::Limit outer = input_.PushLimit(length);
    RETURN_IF_ERROR(Scan(*field->message_type()));
    input_.PopLimit(outer);
    return absl::OkStatus();
  }

  CodedInputStream input_;
  const MessageType* const particles_type_ = v1::PoseBelief::Particles::descriptor();
  const MessageType* const places_type_ = v1::PoseBelief::Places::descriptor();
  const std::size_t max_particles_;
  const std::size_t max_bytes_;
  std::size_t particles_ = 0;
  std::size_t bytes_ = 0;
};

bool HasList(const MessageType& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->is_repeated()) return true;
  }
  return false;
}

void MergeOutline(CodedInputStream& input, google::protobuf::Message& message, int& fields_left) {
  while (fields_left-- > 0) {
    const std::uint32_t tag = input.ReadTag();
    if (tag == 0 || WireFormat::GetTagWireType(tag) == WireFormat::WIRETYPE_START_GROUP) return;
    const FieldDescriptor* field =
        message.GetDescriptor()->FindFieldByNumber(WireFormat::GetTagFieldNumber(tag));
    const MessageType* type = field == nullptr ? nullptr : field->message_type();
    if (field == nullptr || field->is_repeated() || field->type() == FieldDescriptor::TYPE_BYTES ||
        (type != nullptr && HasList(*type))) {
      if (!WireFormat::SkipField(&input, tag)) return;
    } else if (type != nullptr) {
      const CodedInputStream::Limit outer = input.ReadLengthAndPushLimit();
      MergeOutline(input, *message.GetReflection()->MutableMessage(&message, field), fields_left);
      input.PopLimit(outer);
    } else {
      std::string copy;
      {
        google::protobuf::io::StringOutputStream sink(&copy);
        google::protobuf::io::CodedOutputStream output(&sink);
        if (!WireFormat::SkipField(&input, tag, &output)) return;
      }
      message.MergeFromString(copy);
    }
  }
}

}  // namespace

absl::StatusOr<std::size_t> MeasureExpansion(google::protobuf::io::ZeroCopyInputStream& bytes,
                                             const MessageType& type, const Limits& limits) {
  // The engine's values stand beside the message, and a particle's is twice its size.
  constexpr std::size_t kCopies = 3;
  ExpansionScan scan(bytes, limits);
  RETURN_IF_ERROR(scan.Scan(type));
  return kCopies * scan.bytes();
}

void ParseOutline(google::protobuf::io::ZeroCopyInputStream& bytes,
                  google::protobuf::Message& message) {
  int fields_left = 256;  // Several times what any request has outside its lists.
  CodedInputStream input(&bytes);
  MergeOutline(input, message, fields_left);
}

}  // namespace wayfix
