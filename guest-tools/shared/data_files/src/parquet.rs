//! Parquet. Only the columns that are wanted are read.

use crate::Part;
use crate::values::{Stored, cells, row};
use filecell_sdk::Error;
use filecell_table::{Grid, Row, Table};
use filecell_text::Bytes;
use jiff::Timestamp;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::errors::{ParquetError, Result as Parsed};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::{Type, TypePtr};
use std::io::{self, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const NANOS_A_DAY: i128 = 86_400_000_000_000;

/// The library's own reader needs to clone a descriptor, which WASI cannot.
struct Source<B> {
    bytes: Arc<Mutex<B>>,
    position: u64,
}

impl<B> Source<B> {
    fn file(&self) -> MutexGuard<'_, B> {
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<B: Bytes> Read for Source<B> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self
            .file()
            .read_at(self.position, buffer.len())
            .map_err(io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl<B: Bytes> Length for Source<B> {
    fn len(&self) -> u64 {
        self.file().size()
    }
}

impl<B: Bytes + Send> ChunkReader for Source<B> {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Parsed<Self::T> {
        Ok(BufReader::new(Self {
            bytes: self.bytes.clone(),
            position,
        }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Parsed<bytes::Bytes> {
        let bytes = self
            .file()
            .read_at(start, length)
            .map_err(|error| ParquetError::External(error.into()))?;
        if bytes.len() < length {
            return Err(ParquetError::EOF("a part lies past the end".into()));
        }
        Ok(bytes.into())
    }
}

pub struct Parquet<B: Bytes + Send> {
    path: String,
    reader: SerializedFileReader<Source<B>>,
}

fn failure(path: &str, error: ParquetError) -> Error {
    match error {
        ParquetError::External(inner) if inner.is::<Error>() => inner
            .downcast()
            .map_or(Error::Conflict(path.into()), |own| *own),
        ParquetError::NYI(what) => Error::unsupported(
            path,
            format!("it uses a part of Parquet that is not read here: {what}"),
        ),
        ParquetError::General(what) if what.contains("Disabled feature") => Error::unsupported(
            path,
            "its compression is not read here; Snappy, gzip, zstd and LZ4 are",
        ),
        other => Error::corrupt(path, other),
    }
}

impl<B: Bytes + Send + 'static> Parquet<B> {
    pub fn new(path: &str, bytes: B) -> Result<Self, Error> {
        let source = Source {
            bytes: Arc::new(Mutex::new(bytes)),
            position: 0,
        };
        Ok(Self {
            path: path.into(),
            reader: SerializedFileReader::new(source).map_err(|error| failure(path, error))?,
        })
    }

    fn schema(&self) -> &Type {
        self.reader.metadata().file_metadata().schema()
    }

    fn read(&self, wanted: Option<&[u32]>, visit: &mut dyn FnMut(Row<'_>) -> bool) -> Parsed<()> {
        let is_wanted = |(column, field): &(u32, &TypePtr)| {
            wanted.is_none_or(|wanted| wanted.contains(column)) && is_readable(field)
        };
        let fields = Vec::from_iter((0..).zip(self.schema().get_fields()).filter(is_wanted));
        let projection = Type::group_type_builder(self.schema().name())
            .with_fields(fields.iter().map(|(_, field)| Arc::clone(field)).collect());
        for (number, record) in (1..).zip(self.reader.get_row_iter(Some(projection.build()?))?) {
            let record = record?;
            let values = Vec::from_iter(
                fields
                    .iter()
                    .zip(record.get_column_iter())
                    .map(|((column, kind), (_, field))| (*column, value(field, kind))),
            );
            if !visit(row(number, &cells(&values))) {
                break;
            }
        }
        Ok(())
    }
}

/// The library panics on an interval.
fn is_readable(field: &TypePtr) -> bool {
    if field.is_group() {
        field.get_fields().iter().all(is_readable)
    } else {
        field.get_basic_info().converted_type() != ConvertedType::INTERVAL
    }
}

/// Midnight is left out, as it is in a sheet.
fn moment(nanoseconds: i128) -> Stored<'static> {
    let format = if nanoseconds % NANOS_A_DAY == 0 {
        "%F"
    } else {
        "%F %T%.f"
    };
    Timestamp::from_nanosecond(nanoseconds).map_or(Stored::Verbatim("9999-12-31".into()), |time| {
        Stored::Text(time.strftime(format).to_string().into())
    })
}

fn time_of_day(nanoseconds: i128) -> Stored<'static> {
    Timestamp::from_nanosecond(nanoseconds).map_or(Stored::Empty, |time| {
        Stored::Verbatim(time.strftime("%T%.f").to_string().into())
    })
}

fn value<'a>(field: &'a Field, kind: &Type) -> Stored<'a> {
    let float = |number: f64| {
        if number.is_nan() {
            Stored::Empty
        } else {
            Stored::Number(number)
        }
    };
    match (field, kind.get_basic_info().logical_type_ref()) {
        (Field::Null, _) => Stored::Empty,
        (Field::Bool(is_true), _) => Stored::Boolean(*is_true),
        (Field::Long(nanos), Some(LogicalType::Timestamp(kind)))
            if kind.unit == TimeUnit::NANOS =>
        {
            moment((*nanos).into())
        }
        (Field::Long(nanos), Some(LogicalType::Time(kind))) if kind.unit == TimeUnit::NANOS => {
            time_of_day((*nanos).into())
        }
        (Field::Int(number), _) => Stored::Integer((*number).into()),
        (Field::Long(number), _) => Stored::Integer(*number),
        (Field::Double(number), _) => float(*number),
        // Widening 0.1 directly would give 0.10000000149.
        (Field::Float(number), _) => float(number.to_string().parse().unwrap_or(f64::NAN)),
        (Field::Float16(number), _) => float(number.to_f64()),
        (Field::Str(text), _) => Stored::Text(text.into()),
        (Field::Bytes(bytes), _) => str::from_utf8(bytes.data()).map_or_else(
            |_| Stored::Verbatim(hex::encode(bytes.data()).into()),
            |text| Stored::Text(text.into()),
        ),
        (Field::Date(days), _) => moment(i128::from(*days) * NANOS_A_DAY),
        (Field::TimestampMillis(millis), _) => moment(i128::from(*millis) * 1_000_000),
        (Field::TimestampMicros(micros), _) => moment(i128::from(*micros) * 1000),
        (Field::TimeMillis(millis), _) => time_of_day(i128::from(*millis) * 1_000_000),
        (Field::TimeMicros(micros), _) => time_of_day(i128::from(*micros) * 1000),
        (Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_), _) => {
            Stored::Verbatim(field.to_json_value().to_string().into())
        }
        // The other integers, and decimals.
        _ => Stored::of_digits(field.to_string().trim_end_matches('.').to_owned().into()),
    }
}

impl<B: Bytes + Send + 'static> Grid for Parquet<B> {
    type Error = Error;

    fn scan(
        &self,
        wanted: Option<&[u32]>,
        visit: &mut dyn FnMut(Row<'_>) -> bool,
    ) -> Result<(), Error> {
        self.read(wanted, visit)
            .map_err(|error| failure(&self.path, error))
    }

    fn has_decimal_point(&self) -> bool {
        true
    }
}

impl<B: Bytes + Send + 'static> Part for Parquet<B> {
    fn tables(&self) -> Result<Vec<Table>, Error> {
        let names = self
            .schema()
            .get_fields()
            .iter()
            .map(|field| field.name().into())
            .collect();
        let rows = self
            .reader
            .metadata()
            .row_groups()
            .iter()
            .map(|group| group.num_rows().max(0) as u64);
        Ok(vec![filecell_table::with_names(
            names,
            rows.fold(0, u64::saturating_add),
        )])
    }

    fn notes(&self) -> Vec<String> {
        let unread = self
            .schema()
            .get_fields()
            .iter()
            .filter(|field| !is_readable(field));
        unread
            .map(|field| {
                format!(
                    "{} has intervals, which are not read and are NULL here.",
                    filecell_table::quoted(field.name())
                )
            })
            .collect()
    }
}
