-- reads: id_map
-- The id that an entity or a relation has now. One that was rejected keeps its own.
CREATE OR REPLACE TEMP MACRO followed(id) AS
    coalesce((SELECT map.new_id FROM id_map AS map WHERE map.old_id = id), id);

-- The id by which the user's systems know it. They follow the KB's renames by themselves, but have
-- to be told when a new entity becomes another.
CREATE OR REPLACE TEMP MACRO renamed(id) AS if(is_provisional(id), id, followed(id));

-- A triple as a list, with a symmetric one's smaller id first.
CREATE OR REPLACE TEMP MACRO oriented(ids, is_symmetric) AS
    if(is_symmetric AND ids[3] < ids[1], list_reverse(ids), ids);
