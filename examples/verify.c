// Verifies files that each hold one frame, against the system clock. Exits 0 if all are verified.
//   cc verify.c $(pkg-config --cflags --libs v2xauth) -o verify && ./verify TRUST_DIRECTORY FILE...
#include <stdio.h>
#include <stdlib.h>
#include <v2xauth.h>

static void check(v2xauth_error* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", v2xauth_error_message(error));
  v2xauth_error_free(error);
  exit(2);
}

int main(int argc, char** argv) {
  if (argc < 3) return fputs("usage: verify TRUST_DIRECTORY FILE...\n", stderr), 2;
  v2xauth_verifier* verifier;
  check(v2xauth_verifier_new(NULL, &verifier));
  check(v2xauth_verifier_trust_directory(verifier, argv[1]));
  for (size_t i = 0; v2xauth_verifier_warning(verifier, i); ++i)
    fprintf(stderr, "%s\n", v2xauth_verifier_warning(verifier, i));

  int status = 0;
  for (int i = 2; i < argc; ++i) {
    uint8_t bytes[16384];
    FILE* file = fopen(argv[i], "rb");
    if (file == NULL) return perror(argv[i]), 2;
    const v2xauth_frame frame = {.bytes = {bytes, fread(bytes, 1, sizeof bytes, file)}};
    fclose(file);

    v2xauth_records* records;
    check(v2xauth_verify(verifier, &frame, 1, V2XAUTH_NOW, &records));
    const v2xauth_record* record = v2xauth_records_at(records, 0);
    const char* about = record->outcome == V2XAUTH_VERIFIED ? record->signer : record->detail;
    printf("%s: %s (%s)\n", argv[i], v2xauth_outcome_name(record->outcome), about ? about : "");
    status |= record->outcome != V2XAUTH_VERIFIED;
    v2xauth_records_free(records);
  }
  v2xauth_verifier_free(verifier);
  return status;
}
