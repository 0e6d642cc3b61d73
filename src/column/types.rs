//! Which Arrow types hold numbers, and what they are called.

use arrow_schema::DataType;

use super::wide;

/// The type of a column's values, under any dictionary or run-end encoding.
pub fn plain_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => plain_type(values),
        DataType::RunEndEncoded(_, values) => plain_type(values.data_type()),
        plain => plain,
    }
}

/// Whether columns of this type can be compared.
///
/// ```
/// use arrow_schema::DataType;
///
/// assert!(exactcmp::is_numeric(&DataType::Decimal128(38, 0)));
/// assert!(!exactcmp::is_numeric(&DataType::Date32));
/// ```
pub fn is_numeric(data_type: &DataType) -> bool {
    first_non_number(data_type).is_none()
}

fn first_non_number(data_type: &DataType) -> Option<&DataType> {
    match plain_type(data_type) {
        DataType::Null => None,
        DataType::Struct(fields) if wide::Layout::of(fields).is_some() => None,
        DataType::Union(fields, _) => {
            fields.iter().find_map(|(_, field)| first_non_number(field.data_type()))
        }
        other => (!other.is_numeric()).then_some(other),
    }
}

/// Why a type cannot be compared and what to do about it, if it cannot.
pub(crate) fn refusal(data_type: &DataType) -> Option<String> {
    let refused = first_non_number(data_type)?;
    let advice = match refused {
        DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
            "parse the text into numbers first"
        }
        DataType::Boolean => "cast it to an integer type first",
        _ if refused.is_temporal() => "cast it to the integer count of its unit first",
        _ => "pass a column of integers, floats or decimals",
    };
    Some(format!("{data_type} is not a number; {advice}"))
}

/// Arrow's name for a type, or ours for a wide or mixed one.
pub fn type_name(data_type: &DataType) -> String {
    let ours = match data_type {
        DataType::Struct(fields) => wide::Layout::of(fields).map(|layout| match layout {
            wide::Layout::Int128 => "Int128",
            wide::Layout::UInt128 => "UInt128",
            wide::Layout::Big => "BigInt",
        }),
        DataType::Union(..) if is_numeric(data_type) => Some("mixed"),
        _ => None,
    };
    ours.map_or_else(|| data_type.to_string(), str::to_owned)
}

/// The plain numeric type that [`type_name`] calls so, in any letter case. A decimal may leave out
/// its width and its scale.
pub fn type_named(name: &str) -> Option<DataType> {
    use DataType::*;
    let name = name.to_ascii_lowercase().replace(' ', "");
    let wide = [wide::int128_type, wide::uint128_type, wide::bigint_type];
    [Float16, Float32, Float64, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64]
        .into_iter()
        .chain(wide.into_iter().map(|data_type| data_type()))
        .find(|data_type| type_name(data_type).eq_ignore_ascii_case(&name))
        .or_else(|| decimal_named(&name))
}

fn decimal_named(name: &str) -> Option<DataType> {
    let (width, arguments) = name.strip_prefix("decimal")?.strip_suffix(')')?.split_once('(')?;
    let (precision, scale) = arguments.split_once(',').unwrap_or((arguments, "0"));
    let (precision, scale) = (precision.parse().ok()?, scale.parse().ok()?);
    Some(match (width, precision) {
        ("32", _) => DataType::Decimal32(precision, scale),
        ("64", _) => DataType::Decimal64(precision, scale),
        ("128", _) | ("", ..=38) => DataType::Decimal128(precision, scale),
        ("256" | "", _) => DataType::Decimal256(precision, scale),
        _ => return None,
    })
}
