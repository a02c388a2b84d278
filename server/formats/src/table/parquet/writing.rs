use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use chrono::NaiveTime;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{BoolType, ByteArrayType, DataType, DoubleType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::Cell;
use crate::sheet::grid::{Contents, Kind, distinct_names};

/// A group of rows is held in memory, since the file has it column by column.
const GROUP_BYTES: usize = 32 << 20;

pub fn write(contents: Contents, out: &mut (dyn Write + Send)) -> Result<()> {
    let names = distinct_names(&contents.names);
    let fields = names.iter().zip(&contents.kinds).map(|(name, &kind)| field(name, kind).map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_>>()?).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(out, schema.into(), properties.into())?;
    let mut rows = contents.rows.peekable();
    while rows.peek().is_some() {
        let mut columns = vec![Vec::new(); names.len()];
        let mut size = 0;
        while let Some(row) = rows.next_if(|_| size < GROUP_BYTES) {
            for ((column, cell), &kind) in columns.iter_mut().zip(row?).zip(&contents.kinds) {
                let cell =
                    cell.map(|cell| if kind == Kind::Text { Cell::Text(cell.into_text()) } else { cell });
                size += size_of::<Cell>() + if let Some(Cell::Text(text)) = &cell { text.len() } else { 0 };
                column.push(cell);
            }
        }
        let mut group = file.next_row_group()?;
        for (cells, &kind) in columns.into_iter().zip(&contents.kinds) {
            write_column(group.next_column()?.expect("the schema has each column"), cells, kind)?;
        }
        group.close()?;
    }
    file.close()?;
    Ok(())
}

fn field(name: &str, kind: Kind) -> Result<Type> {
    let (physical, logical) = match kind {
        Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Integer | Kind::LongInteger => (Physical::INT64, None),
        Kind::Number => (Physical::DOUBLE, None),
        Kind::Flag => (Physical::BOOLEAN, None),
        Kind::Date => (Physical::INT32, Some(LogicalType::Date)),
        Kind::DateTime => (Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        Kind::Instant => (Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        Kind::Time => (Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
    };
    let field = Type::primitive_type_builder(name, physical).with_repetition(Repetition::OPTIONAL);
    Ok(field.with_logical_type(logical).build()?)
}

fn write_column(writer: SerializedColumnWriter, cells: Vec<Option<Cell>>, kind: Kind) -> Result<()> {
    const MIXED: &str = "a column's kind holds each of its cells";
    match kind {
        Kind::Text => {
            write_values::<ByteArrayType>(writer, cells, |cell| cell.into_text().into_bytes().into())
        }
        Kind::Flag => write_values::<BoolType>(writer, cells, |cell| cell == Cell::Flag(true)),
        Kind::Number => write_values::<DoubleType>(writer, cells, |cell| match cell {
            Cell::Number(number) => number,
            Cell::Integer(number) => number as f64,
            _ => unreachable!("{MIXED}"),
        }),
        Kind::Date => write_values::<Int32Type>(writer, cells, |cell| match cell {
            Cell::Date(date) => date.to_epoch_days(),
            _ => unreachable!("{MIXED}"),
        }),
        Kind::Integer | Kind::LongInteger | Kind::DateTime | Kind::Instant | Kind::Time => {
            write_values::<Int64Type>(writer, cells, |cell| match cell {
                Cell::Integer(number) => number,
                Cell::Date(date) => date.and_time(NaiveTime::MIN).and_utc().timestamp_micros(),
                Cell::DateTime(time) => time.and_utc().timestamp_micros(),
                Cell::Instant(time) => time.timestamp_micros(),
                Cell::Time(time) => (time - NaiveTime::MIN).num_microseconds().expect("it is under a day"),
                _ => unreachable!("{MIXED}"),
            })
        }
    }
}

fn write_values<T: DataType>(
    mut writer: SerializedColumnWriter,
    cells: Vec<Option<Cell>>,
    value: fn(Cell) -> T::T,
) -> Result<()> {
    let is_present: Vec<_> = cells.iter().map(|cell| i16::from(cell.is_some())).collect();
    let values: Vec<_> = cells.into_iter().flatten().map(value).collect();
    writer.typed::<T>().write_batch(&values, Some(&is_present), None)?;
    Ok(writer.close()?)
}
