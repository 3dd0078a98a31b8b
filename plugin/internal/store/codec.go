package store

import (
	"encoding/json"
	"errors"

	"github.com/klauspost/compress/zstd"
)

// A codec stores a value as JSON in a zstd frame, whose checksum shows damage.
// One serves all campaigns, as its tables take megabytes.
type codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func newCodec() (codec, error) {
	encoder, encoding := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	decoder, decoding := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(1<<30))
	return codec{encoder, decoder}, errors.Join(encoding, decoding)
}

func (c codec) pack(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return c.encoder.EncodeAll(plain, nil), nil
}

func (c codec) unpack(body []byte, value any) error {
	plain, err := c.decoder.DecodeAll(body, nil)
	if err != nil {
		return err
	}
	return json.Unmarshal(plain, value)
}
