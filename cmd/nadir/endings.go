package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// knownEndings promise a format. Any other name, such as out.txt or /dev/stdout, promises none.
var knownEndings = strings.Fields(`
	.csv .tsv .tab .jsonl .ndjson .json .parquet .pq .feather .arrow .ipc .orc .avro .xlsx .xlsm .xlsb .xls .ods
	.npy .npz .h5 .hdf5 .nc .mat .pkl .pickle .joblib .rds .rda .rdata .dta .sav .sas7bdat .arff .svm .libsvm
	.sqlite .db .duckdb .xml .yaml .yml .html .htm .onnx .nadir .dot .gv .png .jpg .jpeg .gif .svg .pdf
	.gz .bz2 .zst .xz .lz4 .zip .7z .tar .tgz`)

// flagEndings are those of the flags that write one format, whatever the command.
var flagEndings = map[string][]string{
	"--path": {".csv"}, "--traces": {".csv"}, "--edges": {".csv"}, "--dot": {".dot", ".gv"}, "--filters": {".png"},
}

func endingOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// checkEnding refuses a name that promises another format than those that a flag can write.
func checkEnding(flag, path string, written ...string) error {
	ending := endingOf(path)
	if !slices.Contains(knownEndings, ending) || slices.Contains(written, ending) {
		return nil
	}
	return fmt.Errorf("%s cannot write a %s file; end its name in %s", flag, ending, strings.Join(written, " or "))
}
