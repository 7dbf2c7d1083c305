#include "trust/trust_file.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace v2xauth::trust {

TrustFile parse_trust_items(const std::string& name, Bytes items, ItemReader read_item) {
  TrustFile file{name, std::make_shared<Bytes>(std::move(items))};
  if (file.bytes->empty()) file.problem = "it is empty";
  for (Reader in(*file.bytes); file.problem.empty(); read_item(in, file)) {
    // Editors add line ends.
    in.skip(std::min(in.rest().size(), as_text(in.rest()).find_first_not_of(" \t\r\n")));
    if (in.rest().empty()) break;
  }
  return file;
}

TrustFile parse_trust_file(const std::string& name, Bytes content, ItemReader read_item) {
  const bool has_private_key = as_text(content).find("PRIVATE KEY-----") != std::string_view::npos;
  const bool has_key = as_text(content).find(key_file_marker) != std::string_view::npos;
  const auto pem_lists = std::ranges::count_if(split_lines(decode_text(content)), [](std::string_view line) {
    return line.find("-----BEGIN X509 CRL") != std::string_view::npos;
  });
  Decoded decoded = without_text_encoding(std::move(content));
  TrustFile file = parse_trust_items(name, std::move(decoded.bytes), read_item);
  if (decoded.problem != nullptr && (file.problem.empty() || decoded.may_hide_list || file.bytes->empty())) {
    file.problem = decoded.problem;
    file.may_hide_list = file.may_hide_list || decoded.may_hide_list || file.has_lists();
  }
  // Reading stops at the first damaged item, which can be a list or can come before one.
  if (std::ranges::count_if(file.lists, starts_like_der, &Item::encoding) < pem_lists) {
    if (file.problem.empty()) file.problem = "it is cut short";
    file.may_hide_list = true;
  }
  if (has_private_key && file.problem.empty())
    file.problem = "it also holds a private key, which belongs in no trust directory";
  if (has_private_key && !file.has_certificates() && !file.has_lists() && !file.may_hide_list)
    file.problem = holds_private_key;
  if (has_key && !file.has_certificates() && !file.has_lists() && !file.may_hide_list)
    file.problem = "it is a key, which counts only under [[key]] or --key";
  return file;
}

}  // namespace v2xauth::trust
