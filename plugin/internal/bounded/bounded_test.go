package bounded

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadsWhole(t *testing.T) {
	for _, size := range []int{1, 1 << 20, 1<<21 + 1} {
		want := bytes.Repeat([]byte("abc"), size)[:size]
		got, err := Read(bytes.NewReader(want))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, got), size)
	}
	data, err := ReadFile(os.DevNull)
	require.NoError(t, err)
	assert.Empty(t, data)
}

func TestRefusals(t *testing.T) {
	large := filepath.Join(t.TempDir(), "large")
	require.NoError(t, os.WriteFile(large, nil, 0o600))
	require.NoError(t, os.Truncate(large, limit+1))
	for path, cause := range map[string]string{
		large: "large: it is larger than the limit of 256 MiB", "/dev/zero": "is a device", "/usr": "is a directory", "/none": "no such file",
	} {
		_, err := ReadFile(path)
		assert.ErrorContains(t, err, cause)
	}

	zeros, err := os.Open("/dev/zero")
	require.NoError(t, err)
	defer zeros.Close()
	_, err = Read(io.LimitReader(zeros, limit+1))
	assert.ErrorIs(t, err, errTooLarge)
}
