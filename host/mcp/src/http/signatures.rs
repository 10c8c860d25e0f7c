//! Gives jsonwebtoken the algorithms of ring, which the webhook's TLS needs anyway. Each of the
//! crate's own two back ends would add a second cryptography library to the build.

use jsonwebtoken::crypto::{CryptoProvider, JwtSigner, JwtVerifier, KeyUtils};
use jsonwebtoken::signature::{Error, Signer, Verifier};
use jsonwebtoken::{Algorithm, DecodingKey, DecodingKeyKind, EncodingKey};
use ring::hmac::{self, HMAC_SHA256};
use ring::signature::{self as schemes, RsaPublicKeyComponents, UnparsedPublicKey};

static PROVIDER: CryptoProvider = CryptoProvider {
    signer_factory: |_, key| Ok(Box::new(Hs256Signer(key.clone()))),
    verifier_factory: |algorithm, key| Ok(Box::new(KeyVerifier(*algorithm, key.clone()))),
    // These turn private keys into public ones, which filecell never does.
    key_utils: KeyUtils::new_unimplemented(),
};

/// Call it before a token is signed or checked.
pub(super) fn install() {
    // It fails only if there is a provider already.
    let _ = PROVIDER.install_default();
}

/// filecell signs with no other algorithm.
struct Hs256Signer(EncodingKey);

impl JwtSigner for Hs256Signer {
    fn algorithm(&self) -> Algorithm {
        Algorithm::HS256
    }
}

impl Signer<Vec<u8>> for Hs256Signer {
    fn try_sign(&self, message: &[u8]) -> Result<Vec<u8>, Error> {
        let key = hmac::Key::new(HMAC_SHA256, self.0.as_bytes());
        Ok(hmac::sign(&key, message).as_ref().into())
    }
}

struct KeyVerifier(Algorithm, DecodingKey);

impl JwtVerifier for KeyVerifier {
    fn algorithm(&self) -> Algorithm {
        self.0
    }
}

impl Verifier<Vec<u8>> for KeyVerifier {
    fn verify(&self, message: &[u8], signature: &Vec<u8>) -> Result<(), Error> {
        let Self(algorithm, key) = self;
        let verified = match key.kind() {
            _ if key.family() != algorithm.family() => return Err(Error::new()),
            DecodingKeyKind::SecretOrDer(secret) if *algorithm == Algorithm::HS256 => {
                hmac::verify(&hmac::Key::new(HMAC_SHA256, secret), message, signature)
            }
            DecodingKeyKind::SecretOrDer(point) => {
                let scheme: &dyn schemes::VerificationAlgorithm = match algorithm {
                    Algorithm::ES256 => &schemes::ECDSA_P256_SHA256_FIXED,
                    Algorithm::ES384 => &schemes::ECDSA_P384_SHA384_FIXED,
                    Algorithm::EdDSA => &schemes::ED25519,
                    _ => return Err(Error::new()),
                };
                UnparsedPublicKey::new(scheme, point).verify(message, signature)
            }
            DecodingKeyKind::RsaModulusExponent { n, e } => {
                let scheme = match algorithm {
                    Algorithm::RS256 => &schemes::RSA_PKCS1_2048_8192_SHA256,
                    Algorithm::RS384 => &schemes::RSA_PKCS1_2048_8192_SHA384,
                    Algorithm::RS512 => &schemes::RSA_PKCS1_2048_8192_SHA512,
                    Algorithm::PS256 => &schemes::RSA_PSS_2048_8192_SHA256,
                    Algorithm::PS384 => &schemes::RSA_PSS_2048_8192_SHA384,
                    Algorithm::PS512 => &schemes::RSA_PSS_2048_8192_SHA512,
                    _ => return Err(Error::new()),
                };
                let (n, e) = (without_leading_zeros(n), without_leading_zeros(e));
                RsaPublicKeyComponents { n, e }.verify(scheme, message, signature)
            }
        };
        verified.map_err(|_| Error::new())
    }
}

/// Java's libraries put a zero before a modulus, and ring refuses that.
pub(super) fn without_leading_zeros(number: &[u8]) -> &[u8] {
    &number[number.iter().take_while(|byte| **byte == 0).count()..]
}
