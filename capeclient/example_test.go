package capeclient_test

import (
	"context"
	"errors"
	"io"
	"log"
	"os"
	"time"

	"github.com/cape-multipath/multipath/capeclient"
)

// Submit a file, wait for its analysis, and print the report.
func Example() {
	if err := analyse(context.Background(), "sample.exe"); err != nil {
		log.Fatal(err)
	}
}

func analyse(ctx context.Context, name string) error {
	cape, err := capeclient.New(capeclient.Config{URL: "https://cape.example", Token: os.Getenv("CAPE_TOKEN")})
	if err != nil {
		return err
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	ids, err := cape.Submit(ctx, capeclient.Submission{Name: name, Data: data, Route: "none", Timeout: time.Minute})
	if err != nil {
		return err
	}
	for status := capeclient.Pending; !status.Final(); {
		time.Sleep(5 * time.Second)
		status, err = cape.Status(ctx, ids[0])
		if err != nil && !errors.Is(err, capeclient.ErrUnavailable) {
			return err
		}
	}
	report, err := cape.Report(ctx, ids[0])
	if err != nil {
		return err
	}
	defer report.Close()
	_, err = io.Copy(os.Stdout, report)
	return err
}
