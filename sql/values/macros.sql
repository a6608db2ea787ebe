-- The fields of a value's id, which factmill/values/value.py builds. Each is NULL for any other id.
CREATE OR REPLACE TEMP MACRO value_kind(id) AS
    nullif(regexp_extract(id, '^value:(date|number|quantity):', 1), '');
CREATE OR REPLACE TEMP MACRO value_date_text(id) AS if(starts_with(id, 'value:date:'), id[12:], NULL);
CREATE OR REPLACE TEMP MACRO value_number_text(id) AS
    nullif(regexp_extract(id, '^value:(?:number|quantity):(\S+)', 1), '');
CREATE OR REPLACE TEMP MACRO value_text(id) AS coalesce(value_date_text(id), value_number_text(id));
CREATE OR REPLACE TEMP MACRO value_number(id) AS try_cast(value_number_text(id) AS DOUBLE);
CREATE OR REPLACE TEMP MACRO value_unit(id) AS nullif(regexp_extract(id, '^value:quantity:\S+ (.+)', 1), '');

-- The first and the last day that a date may mean. A day with no year has neither.
CREATE OR REPLACE TEMP MACRO value_year(id, bc_digit, digit) AS try_cast(replace(
    regexp_extract(id, '^value:date:(-?[\dX]{4})', 1), 'X', if(starts_with(id, 'value:date:-'), bc_digit, digit)
) AS INTEGER);
CREATE OR REPLACE TEMP MACRO value_date_part(id, part_index) AS
    try_cast(string_split(id[13:], '-')[part_index] AS INTEGER);
CREATE OR REPLACE TEMP MACRO value_date_start(id) AS try(make_date(
    value_year(id, '9', '0'), coalesce(value_date_part(id, 2), 1), coalesce(value_date_part(id, 3), 1)
));
CREATE OR REPLACE TEMP MACRO value_date_end(id) AS try(coalesce(
    make_date(value_year(id, '0', '9'), value_date_part(id, 2), value_date_part(id, 3)),
    last_day(make_date(value_year(id, '0', '9'), coalesce(value_date_part(id, 2), 12), 1))
));

-- The columns in which SQL can compare a tail that is a date, a number or a quantity.
-- Unnest a column that holds it: `unnest(typed_tail(id))` would bind the macro once for each field.
CREATE OR REPLACE TEMP MACRO typed_tail(id) AS if(
    starts_with(id, 'value:'),
    {
        tail_kind: value_kind(id), tail_value: value_text(id),
        tail_date: value_date_start(id), tail_date_end: value_date_end(id),
        tail_number: value_number(id), tail_unit: value_unit(id)
    },
    NULL
);

-- Conversion. A unit that is not listed converts to no other, and neither does NULL.
SET VARIABLE unit_dimensions = map($symbols::VARCHAR[], $dimensions::VARCHAR[]);
SET VARIABLE unit_factors = map($symbols::VARCHAR[], $factors::DOUBLE[]);
SET VARIABLE unit_offsets = map($symbols::VARCHAR[], $offsets::DOUBLE[]);
CREATE OR REPLACE TEMP MACRO unit_dimension(unit) AS coalesce(getvariable('unit_dimensions')[unit], unit);
CREATE OR REPLACE TEMP MACRO unit_factor(unit) AS coalesce(getvariable('unit_factors')[unit], 1);
CREATE OR REPLACE TEMP MACRO in_base_unit(number, unit) AS
    number * unit_factor(unit) + coalesce(getvariable('unit_offsets')[unit], 0);

-- The place value of a decimal's last significant digit. The trailing zeros of 1200 count as
-- rounding, but not that of 120, and at least two digits are significant.
CREATE OR REPLACE TEMP MACRO place_value(digits) AS pow(10, CASE
    WHEN contains(digits, '.') OR length(digits) < 4 THEN -length(split_part(digits, '.', 2))
    ELSE length(digits) - greatest(length(rtrim(digits, '0')), 2)
END);

-- Whether two numbers or quantities differ by less than the larger rounding error. Units count only if both
-- have one. Each lambda's body is bound once for both ids, where a macro would be expanded at each use.
CREATE OR REPLACE TEMP MACRO amounts_agree(a, b) AS list_transform(
    [list_transform(
        list_transform(
            if(contains(a, ' ') AND contains(b, ' '), [a, b], [string_split(id, ' ')[1] FOR id IN [a, b]]),
            lambda id: regexp_extract(id, '^value:(?:number|quantity):(\S+) ?(.*)', ['digits', 'unit'])
        ),
        lambda parts: {
            dimension: unit_dimension(parts.unit),
            number: in_base_unit(try_cast(parts.digits AS DOUBLE), parts.unit),
            margin: place_value(ltrim(parts.digits, '-')) / 2 * unit_factor(parts.unit)
        }
    )],
    lambda pair: pair[1].dimension = pair[2].dimension
        AND abs(pair[1].number - pair[2].number) < greatest(pair[1].margin, pair[2].margin)
)[1];

CREATE OR REPLACE TEMP MACRO period_contains(period, date) AS
    starts_with(date, rtrim(period, 'X'))
    OR (starts_with(period, 'value:date:--') AND length(date) > 20 AND ends_with(date, period[13:]));
CREATE OR REPLACE TEMP MACRO year_as_number(id) AS
    regexp_replace(id, '^value:date:0*([1-9]\d*)$', 'value:number:\1');

-- Whether two ids are the same, or are values of which one may be the other, said less precisely
-- or in another unit. It is never NULL. Join on the head and the relation too, or every pair of
-- rows is tried.
CREATE OR REPLACE TEMP MACRO values_agree(a, b) AS coalesce(CASE
    WHEN a = b THEN true
    WHEN NOT (starts_with(a, 'value:') AND starts_with(b, 'value:')) THEN false
    WHEN starts_with(a, 'value:date:') AND starts_with(b, 'value:date:')
        THEN period_contains(a, b) OR period_contains(b, a)
    WHEN starts_with(a, 'value:date:') OR starts_with(b, 'value:date:')
        THEN year_as_number(a) = year_as_number(b)
    ELSE amounts_agree(a, b)
END, false);
