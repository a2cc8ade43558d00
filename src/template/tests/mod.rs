mod fixture;
mod table;
