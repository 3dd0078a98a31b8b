package feedback

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
)

const (
	// maxReportBytes holds about two million calls, as CAPE indents them.
	maxReportBytes = 2 << 30
	// maxZipBytes bounds an archive, which must be held whole: its index is at its end.
	maxZipBytes = 128 << 20
	// Reports shrink 10 to 50 times, and a loop on one call some 300 times. Only
	// a bomb comes near deflate's ceiling of 1,030.
	maxRatio      = 600
	ratioFreeSize = 32 << 20
)

// unpack returns the JSON of a plain, gzipped or zipped report.
func unpack(r io.Reader) (io.Reader, error) {
	packed := &meter{r: r}
	source := bufio.NewReaderSize(packed, 64<<10)
	magic, _ := source.Peek(2) // an error comes again with the next read
	var err error
	switch string(magic) {
	case "\x1f\x8b":
		r, err = gzip.NewReader(source)
	case "PK":
		r, err = unzip(source)
	default:
		r = source
	}
	return &guard{meter{r: r}, packed}, err
}

func unzip(r io.Reader) (io.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxZipBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxZipBytes {
		return nil, fmt.Errorf("the zip archive is %w of %d MB", ErrTooLarge, maxZipBytes>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("the zip archive has no index: %w", io.ErrUnexpectedEOF)
	}
	for _, file := range archive.File {
		if path.Base(file.Name) == "report.json" || len(archive.File) == 1 {
			return file.Open()
		}
	}
	return nil, errors.New("the zip archive holds no report.json")
}

// A meter counts what is read. Its error sticks, so that none is lost to a peek.
type meter struct {
	r    io.Reader
	read int64
	err  error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err == nil {
		n, m.err = m.r.Read(p)
		m.read += int64(n)
	}
	return n, m.err
}

// A guard ends a report that is too large, or grows too much as it is unpacked.
type guard struct {
	meter
	packed *meter
}

func (g *guard) Read(p []byte) (int, error) {
	switch {
	case g.read > maxReportBytes:
		return 0, fmt.Errorf("its size is %w of %d GB", ErrTooLarge, maxReportBytes>>30)
	case g.read > ratioFreeSize && g.read/maxRatio > g.packed.read:
		return 0, fmt.Errorf("it is a compression bomb: its ratio is %w of %d to 1", ErrTooLarge, maxRatio)
	}
	return g.meter.Read(p)
}
