#include "server/access/certificates.h"

#include <arpa/inet.h>

#include <algorithm>
#include <ctime>
#include <memory>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/status.h"

namespace wayfix {
namespace {

constexpr int kAuthorityDays = 20 * 365;
constexpr int kLeafDays = 825;  // The most that Apple's systems accept.

template <auto kFree>
struct Freer {
  void operator()(auto* object) const { kFree(object); }
};
using Buffer = std::unique_ptr<BIO, Freer<BIO_free>>;
using Certificate = std::unique_ptr<X509, Freer<X509_free>>;
using PrivateKey = std::unique_ptr<EVP_PKEY, Freer<EVP_PKEY_free>>;
using Extensions = std::vector<std::pair<int, std::string>>;

struct Parsed {
  Certificate certificate;
  PrivateKey key;
};

absl::StatusOr<Parsed> Parse(const Identity& identity) {
  const auto over = [](const std::string& text) {
    return Buffer(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
  };
  const auto no_passphrase = [](char*, int, int, void*) { return 0; };
  Parsed parsed{
      Certificate(PEM_read_bio_X509(over(identity.certificate).get(), nullptr, nullptr, nullptr)),
      PrivateKey(
          PEM_read_bio_PrivateKey(over(identity.key).get(), nullptr, no_passphrase, nullptr))};
  if (!parsed.certificate) return InvalidArgument("the certificate is not PEM");
  if (!parsed.key) return InvalidArgument("the key is not PEM, or has a passphrase");
  if (X509_check_private_key(parsed.certificate.get(), parsed.key.get()) != 1) {
    return InvalidArgument("the key does not belong to the certificate");
  }
  return parsed;
}

template <typename Write>
std::string ToText(Write write) {
  const Buffer buffer(BIO_new(BIO_s_mem()));
  write(buffer.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

bool SetRandomSerial(X509& certificate) {
  const std::unique_ptr<BIGNUM, Freer<BN_free>> serial(BN_new());
  return BN_rand(serial.get(), 127, BN_RAND_TOP_ANY, BN_RAND_BOTTOM_ANY) == 1 &&
         BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(&certificate)) != nullptr;
}

bool Extend(X509& certificate, X509& issuer, const Extensions& extensions) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, &issuer, &certificate, nullptr, nullptr, 0);
  return std::ranges::all_of(extensions, [&](const auto& entry) {
    const std::unique_ptr<X509_EXTENSION, Freer<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, entry.first, entry.second.c_str()));
    return extension && X509_add_ext(&certificate, extension.get(), -1) == 1;
  });
}

// Without an `issuer`, the certificate signs itself.
absl::StatusOr<Identity> Issue(const Parsed* issuer, const std::string& name, int days,
                               Extensions extensions) {
  const PrivateKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Certificate made(X509_new());
  X509& signer = issuer != nullptr ? *issuer->certificate : *made;
  extensions.emplace_back(NID_subject_key_identifier, "hash");
  extensions.emplace_back(NID_authority_key_identifier, "keyid");
  // It is valid from yesterday, since robots' clocks are often behind.
  const bool signed_well =
      key && X509_set_version(made.get(), X509_VERSION_3) == 1 && SetRandomSerial(*made) &&
      X509_time_adj_ex(X509_getm_notBefore(made.get()), -1, 0, nullptr) != nullptr &&
      X509_time_adj_ex(X509_getm_notAfter(made.get()), days - 1, 0, nullptr) != nullptr &&
      X509_set_pubkey(made.get(), key.get()) == 1 &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_UTF8,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                 0) == 1 &&
      X509_set_issuer_name(made.get(), X509_get_subject_name(&signer)) == 1 &&
      Extend(*made, signer, extensions) &&
      X509_sign(made.get(), issuer != nullptr ? issuer->key.get() : key.get(), EVP_sha256()) > 0;
  if (!signed_well) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    return InvalidArgument("cannot make a certificate for '{}': {}", name,
                           reason != nullptr ? reason : "OpenSSL failed");
  }
  return Identity{ToText([&](BIO* out) { PEM_write_bio_X509(out, made.get()); }),
                  ToText([&](BIO* out) {
                    PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
                  })};
}

absl::StatusOr<Identity> IssueLeaf(const Identity& authority, const std::string& name,
                                   Extensions extensions) {
  ASSIGN_OR_RETURN(const Parsed issuer, Parse(authority));
  extensions.emplace_back(NID_basic_constraints, "critical,CA:FALSE");
  extensions.emplace_back(NID_key_usage, "critical,digitalSignature");
  return Issue(&issuer, name, kLeafDays, std::move(extensions));
}

absl::StatusOr<std::string> AlternativeName(const std::string& host) {
  in6_addr address{};
  if (inet_pton(AF_INET, host.c_str(), &address) == 1 ||
      inet_pton(AF_INET6, host.c_str(), &address) == 1) {
    return "IP:" + host;
  }
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '*';
  };
  if (!host.empty() && std::ranges::all_of(host, fits)) return "DNS:" + host;
  return InvalidArgument("'{}' is neither a host name nor an IP address; leave out any port", host);
}

}  // namespace

absl::StatusOr<Identity> MakeAuthority() {
  return Issue(nullptr, "Wayfix site authority", kAuthorityDays,
               {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                {NID_key_usage, "critical,keyCertSign"}});
}

absl::StatusOr<Identity> CertifyServer(const Identity& authority,
                                       std::span<const std::string> hosts) {
  std::string names = "DNS:localhost,IP:127.0.0.1,IP:::1";
  for (const std::string& host : hosts) {
    ASSIGN_OR_RETURN(const std::string name, AlternativeName(host));
    names += "," + name;
  }
  return IssueLeaf(authority, "Wayfix server",
                   {{NID_ext_key_usage, "serverAuth"}, {NID_subject_alt_name, names}});
}

absl::StatusOr<Identity> CertifyClient(const Identity& authority, const std::string& name) {
  return IssueLeaf(authority, name, {{NID_ext_key_usage, "clientAuth"}});
}

absl::StatusOr<std::chrono::sys_seconds> ExpiryOf(const Identity& identity) {
  ASSIGN_OR_RETURN(const Parsed parsed, Parse(identity));
  std::tm time{};
  if (ASN1_TIME_to_tm(X509_get0_notAfter(parsed.certificate.get()), &time) != 1) {
    return InvalidArgument("the certificate has no expiry date");
  }
  return std::chrono::sys_seconds(std::chrono::seconds(timegm(&time)));
}

}  // namespace wayfix
