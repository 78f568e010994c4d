import streamlit as st

st.title("TIRP Explorer")
