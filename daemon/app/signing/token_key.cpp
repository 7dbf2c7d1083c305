#include "app/signing/token_key.hpp"

#include <fmt/format.h>
#include <p11-kit/p11-kit.h>
#include <p11-kit/uri.h>

#include <map>
#include <mutex>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "crypto/hash/hash.hpp"

namespace v2xauth::app {
namespace {

/// A module has one state for the whole process, and is never unloaded, since many leave threads running.
struct TokenModules {
  std::mutex mutex;
  /// By the URI's module-path. The empty path stands for those that are registered with p11-kit.
  std::map<std::string, std::vector<CK_FUNCTION_LIST*>> by_path;
  /// Hashes of a token's serial number and a PIN. A few wrong tries lock a token, so none is made twice.
  std::set<Bytes32> wrong_pins;
  /// Counts the restarts of modules, which end all sessions and let their numbers be used again.
  uint64_t restarts = 0;
};

TokenModules& token_modules() {
  static TokenModules modules;
  return modules;
}

void require_token(CK_RV result, std::string_view action) {
  if (result != CKR_OK) throw Error(fmt::format("the token cannot {}: {}", action, p11_kit_strerror(result)));
}

class Pkcs11Key final : public crypto::TokenKey {
 public:
  explicit Pkcs11Key(const std::string& uri) {
    const int result = p11_kit_uri_parse(uri.c_str(), P11_KIT_URI_FOR_ANY, uri_.get());
    if (result != P11_KIT_URI_OK)
      throw Error(fmt::format("the PKCS #11 URI is of no use: {}", p11_kit_uri_message(result)));
    if (p11_kit_uri_any_unrecognized(uri_.get()) != 0)
      throw Error("the PKCS #11 URI has an attribute that is unknown");
    if (p11_kit_uri_get_pin_value(uri_.get()) != nullptr)
      throw Error(
          "others can read a pin-value in the URI; put the PIN in a file, and name that as pin-source");
  }

  ~Pkcs11Key() override {
    if (module_ == nullptr) return;  // A key that was never used must not wait for another's slow token.
    const std::scoped_lock lock(token_modules().mutex);
    close();
  }

  Bytes sign(ByteView digest) override {
    const std::scoped_lock lock(token_modules().mutex);
    Bytes signature;
    if (is_open() && try_to_sign(digest, signature) == CKR_OK) return signature;
    close();
    try {
      open();
    } catch (const Error&) {
      close();
      throw;
    }
    require_token(try_to_sign(digest, signature), "sign");
    return signature;
  }

 private:
  bool is_open() const { return module_ != nullptr && restarts_ == token_modules().restarts; }

  void close() {
    if (is_open()) module_->C_CloseSession(session_);
    module_ = nullptr;
  }

  CK_RV try_to_sign(ByteView digest, Bytes& signature) {
    CK_MECHANISM mechanism{CKM_ECDSA, nullptr, 0};
    Bytes input(digest.begin(), digest.end());
    signature.resize(256);
    CK_ULONG length = signature.size();
    CK_RV result = module_->C_SignInit(session_, &mechanism, key_);
    if (result == CKR_OK)
      result = module_->C_Sign(session_, input.data(), input.size(), signature.data(), &length);
    signature.resize(std::min<size_t>(length, signature.size()));
    return result;
  }

  const std::vector<CK_FUNCTION_LIST*>& modules() const {
    const char* const path = p11_kit_uri_get_module_path(uri_.get());
    std::vector<CK_FUNCTION_LIST*>& loaded = token_modules().by_path[path != nullptr ? path : ""];
    if (!loaded.empty()) return loaded;
    // A managed module needs memory that is both writable and executable, which the service may not have.
    p11_kit_be_quiet();
    if (path != nullptr) {
      if (CK_FUNCTION_LIST* const one = p11_kit_module_load(path, P11_KIT_MODULE_UNMANAGED))
        loaded.push_back(one);
    } else {
      const Handle<CK_FUNCTION_LIST*, free> all(p11_kit_modules_load(nullptr, P11_KIT_MODULE_UNMANAGED));
      for (CK_FUNCTION_LIST** next = all.get(); next != nullptr && *next != nullptr; ++next)
        loaded.push_back(*next);
    }
    if (!loaded.empty()) return loaded;
    const char* const reason = p11_kit_message();
    throw Error(fmt::format("no PKCS #11 module can be loaded: {}",
                            reason != nullptr ? reason : "give module-path in the URI"));
  }

  /// Opens a session on the one token that the URI matches. Returns nothing if there is none.
  std::optional<CK_TOKEN_INFO> open_session() {
    std::optional<CK_TOKEN_INFO> found;
    for (CK_FUNCTION_LIST* const candidate : modules()) {
      CK_C_INITIALIZE_ARGS with_threads{.flags = CKF_OS_LOCKING_OK};
      candidate->C_Initialize(&with_threads);
      std::array<CK_SLOT_ID, 256> slots{};
      CK_ULONG count = slots.size();
      if (candidate->C_GetSlotList(CK_TRUE, slots.data(), &count) != CKR_OK) continue;
      for (const CK_SLOT_ID slot : std::span(slots).first(count)) {
        CK_TOKEN_INFO token{};
        if (candidate->C_GetTokenInfo(slot, &token) != CKR_OK || (token.flags & CKF_TOKEN_INITIALIZED) == 0 ||
            p11_kit_uri_match_token_info(uri_.get(), &token) == 0)
          continue;
        // The PIN must not be tried on a token for which it is not meant.
        if (found) throw Error("several tokens match the URI; name one by its token or serial");
        require_token(candidate->C_OpenSession(slot, CKF_SERIAL_SESSION, nullptr, nullptr, &session_),
                      "open a session");
        module_ = candidate;
        restarts_ = token_modules().restarts;
        found = token;
      }
    }
    return found;
  }

  void open() {
    std::optional<CK_TOKEN_INFO> token = open_session();
    if (!token) {
      // Many modules look for tokens only when they start.
      for (CK_FUNCTION_LIST* const stale : modules()) stale->C_Finalize(nullptr);
      ++token_modules().restarts;
      token = open_session();
    }
    if (!token) throw Error("no token that matches the URI is present");
    if ((token->flags & CKF_LOGIN_REQUIRED) != 0) log_in(*token);
    find_key();
  }

  /// A pin-source that is no absolute path names a systemd credential.
  SecretBytes read_pin() const {
    const char* const given = p11_kit_uri_get_pin_source(uri_.get());
    std::string_view source = given != nullptr ? given : "pkcs11-pin";
    if (source.starts_with("file:")) source.remove_prefix(5);
    const char* const credentials = secure_getenv("CREDENTIALS_DIRECTORY");
    if (credentials == nullptr && given == nullptr)
      throw Error("the token needs a PIN; give pin-source in the URI, or the systemd credential pkcs11-pin");
    const std::filesystem::path file =
        std::filesystem::path(credentials != nullptr ? credentials : "") / source;
    require_private(file);
    SecretBytes pin = read_secret_text(file, 1024);
    while (!pin.empty() && (pin.back() == '\n' || pin.back() == '\r')) pin.pop_back();
    return pin;
  }

  void log_in(const CK_TOKEN_INFO& token) {
    SecretBytes pin = read_pin();
    SecretBytes both(std::begin(token.serialNumber), std::end(token.serialNumber));
    both.insert(both.end(), pin.begin(), pin.end());
    if (token_modules().wrong_pins.contains(crypto::sha256(both)))
      throw Error("the token has refused this PIN, so it is not tried again");
    if ((token.flags & CKF_USER_PIN_FINAL_TRY) != 0)
      throw Error("one more wrong PIN would lock the token; log in to it once with its own tool");
    const CK_RV result = module_->C_Login(session_, CKU_USER, pin.data(), pin.size());
    if (result == CKR_PIN_INCORRECT) token_modules().wrong_pins.insert(crypto::sha256(both));
    if (result != CKR_USER_ALREADY_LOGGED_IN) require_token(result, "log in");
  }

  void find_key() {
    CK_OBJECT_CLASS private_key = CKO_PRIVATE_KEY;
    std::vector<CK_ATTRIBUTE> wanted = {{CKA_CLASS, &private_key, sizeof private_key}};
    for (const CK_ATTRIBUTE_TYPE type : {CKA_LABEL, CKA_ID}) {
      if (const CK_ATTRIBUTE* const named = p11_kit_uri_get_attribute(uri_.get(), type))
        wanted.push_back(*named);
    }
    std::array<CK_OBJECT_HANDLE, 2> keys{};
    CK_ULONG count = 0;
    require_token(module_->C_FindObjectsInit(session_, wanted.data(), wanted.size()), "look for the key");
    const CK_RV result = module_->C_FindObjects(session_, keys.data(), keys.size(), &count);
    module_->C_FindObjectsFinal(session_);
    require_token(result, "look for the key");
    if (count != 1)
      throw Error(count == 0 ? "the token has no private key that matches the URI"
                             : "several keys match the URI; name one by its object or id");
    key_ = keys[0];
  }

  Handle<P11KitUri, p11_kit_uri_free> uri_{p11_kit_uri_new()};
  CK_FUNCTION_LIST* module_ = nullptr;
  uint64_t restarts_ = 0;
  CK_SESSION_HANDLE session_ = 0;
  CK_OBJECT_HANDLE key_ = 0;
};

}  // namespace

std::shared_ptr<crypto::TokenKey> open_token_key(const std::string& uri) {
  return std::make_shared<Pkcs11Key>(uri);
}

}  // namespace v2xauth::app
